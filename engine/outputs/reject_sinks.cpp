#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/tables/reject_log.hpp"
#include "feeds/outputs/tables/trade_line.hpp"
#include "feeds/wire/capture/packet_rows.hpp"

namespace tapeline::feeds {
namespace {

template <class T>
class RejectSink : public Sink<Rejected<T>> {
 public:
  using Batch = std::span<const Item<Rejected<T>>>;

  void open(const Context& context) final { written_ = &context.counter("rejects_written"); }

  std::size_t push(Batch batch) final {
    try {
      for (const Item<Rejected<T>>& item : batch) {
        add_to_log(item.value.value, item.value.reason);
        written_->add();
      }
    } catch (...) {
      discard(batch);
      throw;
    }
    discard(batch);
    return batch.size();
  }

 private:
  virtual void add_to_log(const T& record, std::string_view reason) = 0;

  static void discard(Batch batch) noexcept {
    for (const Item<Rejected<T>>& item : batch) {
      RecordTraits<T>::discard(item.value.value);
    }
  }

  Counter* written_ = nullptr;
};

class RowRejectSink final : public RejectSink<Row> {
 public:
  explicit RowRejectSink(RejectLog& log) noexcept : log_(&log) {}

 private:
  void add_to_log(const Row& row, std::string_view reason) override {
    log_->add(row.input, row.line, reason, row.text());
  }

  RejectLog* log_;
};

class PacketRejectSink final : public RejectSink<Row> {
 public:
  explicit PacketRejectSink(RejectLog& log) noexcept : log_(&log) {}

 private:
  void add_to_log(const Row& packet, std::string_view reason) override {
    log_->add(packet.input, 0, fmt::format("byte {}: {}", packet.line, reason),
              in_hex(frame_of(packet)));
  }

  RejectLog* log_;
};

class TradeRejectSink final : public RejectSink<Trade> {
 public:
  TradeRejectSink(RejectLog& log, const NameTable& names) : log_(&log), speller_(names) {}

 private:
  void add_to_log(const Trade& trade, std::string_view reason) override {
    const TradeLine line = speller_.line_of(trade);
    log_->add(line.input, 0, reason, line.text());
  }

  RejectLog* log_;
  TradeSpeller speller_;
};

}  // namespace

std::unique_ptr<Sink<Rejected<Row>>> make_row_reject_sink(RejectLog& log) {
  return std::make_unique<RowRejectSink>(log);
}

std::unique_ptr<Sink<Rejected<Row>>> make_packet_reject_sink(RejectLog& log) {
  return std::make_unique<PacketRejectSink>(log);
}

std::unique_ptr<Sink<Rejected<Trade>>> make_trade_reject_sink(RejectLog& log,
                                                              const NameTable& names) {
  return std::make_unique<TradeRejectSink>(log, names);
}

}  // namespace tapeline::feeds
