#pragma once

// A publisher and a reader of shm://. In a script `t` is a trade and `s` a gap of one message.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <variant>

#include "feeds/outputs/shm/protocol.hpp"
#include "model_check/search.hpp"

namespace tapeline::model_check {

class SharedTape : public rl::test_suite<SharedTape, 2> {
 public:
  struct Scenario {
    std::string_view script;
    std::size_t slots;  ///< Of each ring.
  };
  static inline Scenario scenario{};

  void thread(unsigned index) { index == 0 ? publish() : subscribe(); }

 private:
  using Writer = feeds::shm::TapeWriter<RelacyMemory>;
  using Reader = feeds::shm::TapeReader<RelacyMemory>;
  using Slot = feeds::shm::Slot<RelacyMemory>;
  static constexpr std::size_t most_records = 16;

  struct Memory {
    std::array<Slot, 4> trades;
    std::array<Slot, 4> statuses;
    RelacyMemory::Word magic, finished, trades_written, statuses_written;
    // These stand for the plain bytes of the header, and of the name that each trade brings.
    rl::var<std::size_t> slots{0};
    std::array<rl::var<std::uint64_t>, most_records> names;
  };

  /// Every word differs from any other trade's, so one that is torn shows.
  static Trade trade_numbered(std::uint64_t number) {
    feeds::shm::Words words;
    words.fill(number + 1);
    return std::bit_cast<Trade>(words);
  }
  static std::uint64_t count_of(char kind, std::size_t before = most_records) {
    return static_cast<std::uint64_t>(std::ranges::count(scenario.script.substr(0, before), kind));
  }

  void publish() {
    Memory& memory = *memory_;
    memory.slots(at()).store(scenario.slots);
    Writer::declare_ready(memory.magic);
    Writer writer{{std::span(memory.trades).first(scenario.slots), memory.trades_written},
                  {std::span(memory.statuses).first(scenario.slots), memory.statuses_written},
                  &memory.finished};
    for (std::size_t step = 0; step < scenario.script.size(); ++step) {
      const std::uint64_t trades = count_of('t', step);
      if (scenario.script[step] == 't') {
        memory.names.at(trades)(at()).store(trades);
        const Trade trade = trade_numbered(trades);
        writer.push(trade, trade.instrument, trade.conditions);
        writer.trades.announce();
      } else {
        writer.push(Status{.ts_recv = static_cast<std::int64_t>(count_of('s', step)),
                           .first = 1,
                           .last = 1,
                           .instrument = static_cast<std::uint32_t>(trades),
                           .reason = 1});
      }
    }
    writer.finish();
  }

  void subscribe() {
    Memory& memory = *memory_;
    while (Reader::magic_in(memory.magic) == 0) {
      spin();
    }
    const std::size_t slots = memory.slots(at()).load();
    Reader reader{{std::span(memory.trades).first(slots), memory.trades_written},
                  {std::span(memory.statuses).first(slots), memory.statuses_written},
                  &memory.finished};
    while (!has_ended_) {
      if (const auto event = reader.next(/*publisher_has_gone=*/false)) {
        std::visit([this](const auto& one) { this->take(one); }, *event);
      } else {
        spin();
      }
    }
  }

  void take(const Trade& trade) {
    require(trade == trade_numbered(trades_), "a trade is whole, and is the next");
    require(memory_->names.at(trades_)(at()).load() == trades_, "its name is there");
    std::size_t step = 0;
    while (scenario.script[step] != 't' || count_of('t', step) < trades_) {
      ++step;
    }
    require(statuses_ >= count_of('s', step), "no trade overtakes a status");
    ++trades_;
  }
  void take(const Status& status) {
    missing_ += missing_in(status);
    if (status.reason == 0) {
      return;  // It stands for those that were overwritten.
    }
    require(std::cmp_equal(status.ts_recv, statuses_++), "a status is the next");
    require(status.instrument <= trades_, "no status overtakes a trade");
  }
  void take(Subscriber::Missed missed) {
    require(count_of('t') > scenario.slots || count_of('s') > scenario.slots,
            "nothing is missed unless a ring wraps");
    trades_ += missed.trades;
    statuses_ += missed.statuses;
  }
  void take(Subscriber::End end) {
    require(end.clean && trades_ == count_of('t') && statuses_ == count_of('s'),
            "at the end, each record was given or counted as missed");
    require(missing_ == count_of('s'), "no gap is hidden by the statuses after it");
    has_ended_ = true;
  }

  // Relacy would not give a member a slot's alignment.
  std::unique_ptr<Memory> memory_ = std::make_unique<Memory>();
  std::uint64_t trades_ = 0;
  std::uint64_t statuses_ = 0;
  std::uint64_t missing_ = 0;
  bool has_ended_ = false;
};

}  // namespace tapeline::model_check
