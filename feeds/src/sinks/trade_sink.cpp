#include <utility>

#include <tapeline/feeds/detail/sinks/table_sink.hpp>

#include "bytes/put_text.hpp"
#include "sinks/line_writer.hpp"
#include "sinks/trade_line.hpp"

namespace tapeline::feeds {
namespace {

class TradeSink final : public Sink<Trade> {
 public:
  TradeSink(SinkSetup setup, const NameTable& names)
      : lines_(std::move(setup), typed_trade_columns()), speller_(names) {}

  void open(const Context& context) override { lines_.open(context); }

  std::size_t push(std::span<const Item<Trade>> batch) override {
    for (const Item<Trade>& item : batch) {
      const TradeLine line = speller_.line_of(item.value);
      const std::string_view ending = lines_.ending(line.input);
      char* const out = lines_.room(line.room() + ending.size()).data();
      lines_.keep(put_text(line.put(out), ending), 1);
    }
    return batch.size();
  }

  Step poll(std::chrono::nanoseconds now) override { return lines_.poll(now); }

  bool finish() override {
    lines_.finish();
    return true;
  }

 private:
  LineWriter lines_;
  TradeSpeller speller_;
};

}  // namespace

std::unique_ptr<Sink<Trade>> make_trade_sink(SinkSetup setup, const NameTable& names) {
  return std::make_unique<TradeSink>(std::move(setup), names);
}

}  // namespace tapeline::feeds
