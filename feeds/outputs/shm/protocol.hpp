#pragma once

// What a publisher and its readers do to their memory, apart from how it is mapped.

#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>

#include <tapeline/feeds/subscriber.hpp>

#include "feeds/outputs/shm/layout.hpp"

namespace tapeline::feeds::shm {

template <class Memory = detail::NativeMemory>
struct TapeWriter {
  /// Release: whoever sees the magic also sees the rest of the header.
  static void declare_ready(typename Memory::Word& word) noexcept {
    Memory::store(word, magic, std::memory_order_release);
  }

  void push(const Trade& trade) noexcept { trades.push(std::bit_cast<Words>(trade)); }
  void push(const Status& status) noexcept {
    statuses.push(PlacedStatus{trades.count(), status}.words());
    statuses.announce();
  }
  /// Release: whoever sees it also sees every record.
  void finish() noexcept { Memory::store(*finished, 1, std::memory_order_release); }

  BroadcastWriter<Memory> trades;
  BroadcastWriter<Memory> statuses;
  typename Memory::Word* finished;
};

template <class Memory = detail::NativeMemory>
struct TapeReader {
  using Found = typename BroadcastReader<Memory>::Found;

  /// 0 while the tape is still being made.
  [[nodiscard]] static std::uint64_t magic_in(const typename Memory::Word& word) noexcept {
    return Memory::load(word, std::memory_order_acquire);
  }

  /// Each thing is looked at before those that were written before it.
  [[nodiscard]] std::optional<Subscriber::Event> next(bool publisher_has_gone) noexcept {
    const bool is_finished = Memory::load(*finished, std::memory_order_acquire) != 0;
    Words trade;
    const Found of_trades = trades.peek(trade);
    if (of_trades == Found::lapped) [[unlikely]] {
      return Subscriber::Missed{.trades = trades.catch_up()};
    }
    Words words;
    const Found of_statuses = statuses.peek(words);
    if (of_statuses == Found::lapped) [[unlikely]] {
      return Subscriber::Missed{.statuses = statuses.catch_up()};
    }
    if (of_statuses == Found::record) [[unlikely]] {
      if (const auto placed = PlacedStatus::of(words); placed.trades_before <= trades.position()) {
        statuses.pop();
        return placed.status;
      }
    }
    if (of_trades == Found::record) {
      trades.pop();
      return std::bit_cast<Trade>(trade);
    }
    if (is_finished || publisher_has_gone) {
      return Subscriber::End{is_finished};
    }
    return std::nullopt;
  }

  BroadcastReader<Memory> trades;
  BroadcastReader<Memory> statuses;
  const typename Memory::Word* finished;
};

}  // namespace tapeline::feeds::shm
