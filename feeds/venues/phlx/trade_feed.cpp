// The Options Trade Feed 2.1, which PHLX has sent since its replatform.

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"
#include "feeds/venues/phlx/channels.hpp"
#include "feeds/venues/phlx/cutter.hpp"
#include "feeds/venues/phlx/option_sales.hpp"
#include "feeds/venues/phlx/venue.hpp"

namespace tapeline::feeds {
namespace phlx {
namespace {

class TradeFeedDecoder final : public FeedDecoder {
 public:
  explicit TradeFeedDecoder(FeedStream stream)
      : guard_(nasdaq::Feed::phlx_trade), date_(stream), sales_(trade_feed_layout, stream, date_) {}

  void decode_packet(const FeedPacket& packet) override { packet.give_to(*this); }

  void decode(const FeedMessage& message) override {
    if (guard_.admits(message)) {
      apply(message);
    }
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    sales_.prefetch(messages);
  }

  void on_session_start() override { sales_.forget_options(); }
  void on_session_end() override { sales_.forget_options(); }
  void on_input_end() override { sales_.finish(); }

 private:
  void apply(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    const char type = bytes[0];
    const bool bears_trade = nasdaq::is_trade_or_break(bytes);
    if (type == 'H') {
      sales_.trading_action(message);
    }
    const bool is_for_books = sales_.wants_quotes() && (is_quote(type) || type == 'H');
    if (!bears_trade && type != 'm' && !is_quote(type) && !is_for_books) {
      return;
    }
    date_.follow(wire::big<std::uint64_t>(bytes, 3), message.arrival());
    if (type == 'm') {
      sales_.list_option(bytes);
      return;
    }
    if (bears_trade) {
      if (const auto trade = date_.begin_trade(message)) {
        sales_.emit(message, *trade);
      }
    } else if (is_for_books) {
      sales_.quote(message);
    }
    date_.advance(message);
  }

  nasdaq::DialectGuard guard_;
  TradingDate date_;
  OptionSales sales_;
};

}  // namespace
}  // namespace phlx

const Protocol phlx_trade_protocol{
    .feed = "phlx-trade",
    .transport = &mold_udp64,
    .knows =
        [](std::string_view message) {
          return nasdaq::belongs_to(nasdaq::Feed::phlx_trade, message);
        },
    .make_decoder = [](FeedStream stream) -> std::unique_ptr<FeedDecoder> {
      return std::make_unique<phlx::TradeFeedDecoder>(stream);
    },
    .name = nasdaq::trade_feed_name,
    .takes_for_trade = nasdaq::is_trade_or_break,
    .make_cutter = phlx::make_trade_feed_cutter,
    .is_close = phlx::is_close,
    .is_common = phlx::is_common};

}  // namespace tapeline::feeds
