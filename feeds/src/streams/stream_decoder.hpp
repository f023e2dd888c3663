#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <tapeline/feeds/detail/lines/stream_report.hpp>
#include <tapeline/feeds/detail/protocols/protocol.hpp>

namespace tapeline::feeds {

/// The decoder of one stream. Where a transport carries several protocols, it waits for a message
/// that only one of them knows. Those before it bear no trades.
class StreamDecoder {
 public:
  /// The arguments are a TradeOutlet's.
  StreamDecoder(const Transport& transport, const Address& address, FeedInput& input,
                const TradeSchema& schema, TradeQueue& queue, std::uint32_t stream);
  StreamDecoder(const StreamDecoder&) = delete;
  StreamDecoder& operator=(const StreamDecoder&) = delete;
  ~StreamDecoder() = default;

  void decode(const Delivery& delivery) {
    if (decoder_ || identify(delivery)) [[likely]] {
      decoder_->decode(delivery);
    }
  }
  void on_session_start(const Frame::Session& name);
  void on_session_end();
  void on_gap();
  void report(const Gap& gap, std::int64_t time);
  void finish();

  [[nodiscard]] const Transport& transport() const noexcept { return *transport_; }
  [[nodiscard]] const Address& address() const noexcept { return address_; }
  [[nodiscard]] std::optional<Feed> feed() const noexcept { return feed_; }
  [[nodiscard]] const TradeOutlet& outlet() const noexcept { return outlet_; }

 private:
  bool identify(const Delivery& delivery);
  void adopt(const Protocol& protocol);

  const Transport* transport_;
  Address address_;
  TradeOutlet outlet_;
  std::optional<Feed> feed_;
  std::unique_ptr<Decoder> decoder_;
  std::uint64_t unknown_messages_ = 0;
};

}  // namespace tapeline::feeds
