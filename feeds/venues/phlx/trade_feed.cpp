// The Options Trade Feed 2.1, which PHLX has sent since its replatform.

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/protocol.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"
#include "feeds/venues/phlx/option_sales.hpp"

namespace tapeline::feeds {
namespace phlx {
namespace {

class TradeFeedDecoder final : public Decoder {
 public:
  explicit TradeFeedDecoder(TradeOutlet& outlet)
      : guard_(Feed::phlx_trade, outlet),
        date_(outlet),
        sales_({.body_at = 11, .root_width = 8, .signed_prices = true}, outlet, date_) {}

  void decode(const Delivery& delivery) override {
    std::uint64_t sequence = delivery.sequence;
    for (const std::string_view message : delivery.messages) {
      if (guard_.admits(message, delivery.arrival)) {
        apply(message, sequence, delivery);
      }
      sequence += delivery.sequence != 0 ? 1 : 0;
    }
  }

  void on_session_start() override { sales_.forget_options(); }
  void on_session_end() override { sales_.forget_options(); }
  void finish() override { sales_.finish(); }

 private:
  void apply(std::string_view message, std::uint64_t sequence, const Delivery& delivery) {
    const char type = message[0];
    const bool bears_trade = nasdaq::is_trade_or_break(message);
    if (type == 'H') {
      sales_.trading_action(message, delivery.arrival);
    }
    if (!bears_trade && type != 'm' && !is_quote(type)) {
      return;
    }
    date_.follow(wire::big<std::uint64_t>(message, 3), delivery.arrival);
    if (type == 'm') {
      sales_.list_option(message);
      return;
    }
    if (bears_trade) {
      if (const auto trade = date_.begin_trade(message, sequence, delivery.arrival)) {
        sales_.emit(message, *trade);
      }
    }
    if (!delivery.restates) {
      date_.advance();
    }
  }

  nasdaq::DialectGuard guard_;
  nasdaq::TradingDate date_;
  OptionSales sales_;
};

}  // namespace
}  // namespace phlx

const Protocol phlx_trade_protocol{
    .feed = Feed::phlx_trade,
    .transport = &mold_udp64,
    .knows = [](std::string_view message) { return nasdaq::belongs_to(Feed::phlx_trade, message); },
    .make_decoder = [](TradeOutlet& outlet) -> std::unique_ptr<Decoder> {
      return std::make_unique<phlx::TradeFeedDecoder>(outlet);
    },
    .name = nasdaq::trade_feed_name,
    .takes_for_trade = nasdaq::is_trade_or_break};

}  // namespace tapeline::feeds
