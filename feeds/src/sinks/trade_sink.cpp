#include <algorithm>
#include <utility>

#include <tapeline/feeds/detail/sinks/table_sink.hpp>
#include <tapeline/feeds/detail/tape/tape_writer.hpp>

#include "bytes/put_text.hpp"
#include "sinks/line_writer.hpp"
#include "sinks/repeat_watch.hpp"
#include "sinks/trade_line.hpp"

namespace tapeline::feeds {
namespace {

std::vector<TapeWriter> writers_for(std::span<ByteSink* const> tapes, const NameTable& names) {
  std::vector<TapeWriter> writers;
  writers.reserve(tapes.size());
  for (ByteSink* const tape : tapes) {
    writers.emplace_back(*tape, names);
  }
  return writers;
}

class TradeSink final : public Sink<Trade> {
 public:
  TradeSink(SinkSetup setup, const NameTable& names)
      : tapes_(writers_for(setup.tapes, names)),
        tapes_follow_batches_(setup.batch != BatchOptions() &&
                              !std::ranges::all_of(setup.tapes, &ByteSink::is_private)),
        lines_(std::move(setup), typed_trade_columns()),
        speller_(names),
        watch_(names) {}

  void open(const Context& context) override {
    lines_.open(context);
    repeats_ = &context.counter("repeats");
  }

  std::size_t push(std::span<const Item<Trade>> batch) override {
    for (const Item<Trade>& item : batch) {
      const TradeLine line = speller_.line_of(item.value);
      const std::string_view ending = lines_.ending(line.input);
      char* const out = lines_.room(line.room() + ending.size()).data();
      lines_.keep(put_text(line.put(out), ending), 1);
      if (watch_.repeats_last(item.value)) [[unlikely]] {
        repeats_->add();
      }
    }
    for (TapeWriter& tape : tapes_) {
      for (const Item<Trade>& item : batch) {
        tape.add(item.value);
      }
    }
    return batch.size();
  }

  Step poll(std::chrono::nanoseconds now) override {
    const Step step = lines_.poll(now);
    if (tapes_follow_batches_ && lines_.batch().records() == 0) {
      std::ranges::for_each(tapes_, &TapeWriter::flush);
    }
    return step;
  }

  bool finish() override {
    lines_.finish();
    std::ranges::for_each(tapes_, &TapeWriter::finish);
    return true;
  }

 private:
  std::vector<TapeWriter> tapes_;
  bool tapes_follow_batches_;  // Or else their blocks are whole, and so the same on every run.
  LineWriter lines_;
  TradeSpeller speller_;
  RepeatWatch watch_;
  Counter* repeats_ = nullptr;
};

}  // namespace

std::unique_ptr<Sink<Trade>> make_trade_sink(SinkSetup setup, const NameTable& names) {
  return std::make_unique<TradeSink>(std::move(setup), names);
}

}  // namespace tapeline::feeds
