#include <algorithm>
#include <utility>

#include <tapeline/core/detail/batch_triggers.hpp>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/outputs/tables/line_writer.hpp"
#include "feeds/outputs/tables/table_sink.hpp"
#include "feeds/outputs/tables/trade_line.hpp"
#include "feeds/outputs/tape/tape_writer.hpp"

namespace tapeline::feeds {
namespace {

std::vector<TapeWriter> writers_for(const SinkSetup& setup, const NameTable& names) {
  std::vector<TapeWriter> writers;
  writers.reserve(setup.tapes.size());
  for (ByteSink* const tape : setup.tapes) {
    writers.emplace_back(*tape, names, setup.series != nullptr && setup.series->has_begun);
  }
  return writers;
}

// Unless a tape is being followed its blocks are whole, and so the same on every run.
BatchOptions block_limits(const SinkSetup& setup) {
  if (std::ranges::all_of(setup.tapes, &ByteSink::is_private)) {
    return {};
  }
  // Each block repeats its names, so a recording ends them less often than a file is written to.
  const bool is_recording = setup.statuses != nullptr && setup.batch == BatchOptions();
  return is_recording ? BatchOptions{.age = std::chrono::milliseconds(50)}
                      : BatchOptions{.records = setup.batch.records,
                                     .age = setup.batch.age,
                                     .idle = setup.batch.idle};
}

class TradeSink final : public Sink<Trade> {
 public:
  TradeSink(SinkSetup setup, const NameTable& names)
      : tapes_(writers_for(setup, names)),
        board_(tapes_.empty() ? nullptr : setup.statuses),
        blocks_(block_limits(setup)),
        lines_(std::move(setup), typed_trade_columns()),
        speller_(names) {}

  void open(const Context& context) override {
    lines_.open(context);
    statuses_ = board_ != nullptr ? &board_->subscribe() : nullptr;
  }

  std::size_t push(std::span<const Item<Trade>> batch) override {
    for (const Item<Trade>& item : batch) {
      const TradeLine line = speller_.line_of(item.value);
      const std::string_view ending = lines_.ending(line.input);
      char* const out = lines_.room(line.room() + ending.size()).data();
      lines_.keep(put_text(line.put(out), ending), 1);
    }
    record_statuses();
    for (TapeWriter& tape : tapes_) {
      for (const Item<Trade>& item : batch) {
        tape.add(item.value);
      }
    }
    blocks_.add(batch.size(), 0);
    return batch.size();
  }

  Step poll(std::chrono::nanoseconds now) override {
    record_statuses();
    if (blocks_.is_due(now)) {
      flush_tapes();
    }
    return {.deadline = std::min(lines_.poll(now).deadline, blocks_.deadline())};
  }

  bool finish() override {
    lines_.finish();
    record_statuses();
    std::ranges::for_each(tapes_,
                          lines_.finishes_outputs() ? &TapeWriter::finish : &TapeWriter::end);
    return true;
  }

 private:
  void record_statuses() {
    bool any = false;
    while (const auto status = statuses_ != nullptr ? statuses_->pop() : std::nullopt) {
      std::ranges::for_each(tapes_, [&status](TapeWriter& tape) { tape.add(*status); });
      any = true;
    }
    if (any) {
      flush_tapes();
    }
  }
  void flush_tapes() {
    std::ranges::for_each(tapes_, &TapeWriter::flush);
    blocks_.reset();
  }

  std::vector<TapeWriter> tapes_;
  StatusBoard* board_;
  StatusQueue* statuses_ = nullptr;
  tapeline::detail::BatchTriggers blocks_;
  LineWriter lines_;
  TradeSpeller speller_;
};

}  // namespace

std::unique_ptr<Sink<Trade>> make_trade_sink(SinkSetup setup, const NameTable& names) {
  return std::make_unique<TradeSink>(std::move(setup), names);
}

}  // namespace tapeline::feeds
