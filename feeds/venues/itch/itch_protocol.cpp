#include "feeds/io/input/protocol.hpp"
#include "feeds/venues/itch/time_and_sales.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"
#include "feeds/venues/nasdaq/per_day.hpp"

namespace tapeline::feeds {
namespace itch {
namespace {

/// A gap changes nothing that is known: an order keeps its price for as long as its reference.
/// Each session numbers its orders and stocks anew.
class StreamDecoder final : public Decoder {
 public:
  explicit StreamDecoder(TradeOutlet& outlet)
      : guard_(Feed::itch, outlet), date_(outlet), sales_(outlet, date_) {}

  void decode(const Delivery& delivery) override try {
    std::uint64_t sequence = delivery.sequence;
    for (const std::string_view bytes : delivery.messages) {
      if (guard_.admits(bytes, delivery.arrival)) {
        date_.follow(time_of(bytes), delivery.arrival);
        Book& book = books_.on(date_.trading_day());
        const bool advances =
            book.apply_order(bytes) || sales_.apply({bytes, sequence, delivery.arrival}, book);
        if (advances && !delivery.restates) {
          date_.advance();
        }
      }
      sequence += delivery.sequence != 0 ? 1 : 0;
    }
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*delivery.arrival.input, delivery.arrival.offset);
  }

  void on_session_start() override { books_.clear(); }
  void on_session_end() override { books_.clear(); }
  void finish() override { sales_.finish(); }

 private:
  nasdaq::DialectGuard guard_;
  nasdaq::TradingDate date_;
  nasdaq::PerDay<Book> books_;
  TimeAndSales sales_;
};

}  // namespace
}  // namespace itch

const Protocol itch_protocol{
    .feed = Feed::itch,
    .transport = &mold_udp64,
    .knows = [](std::string_view message) { return nasdaq::belongs_to(Feed::itch, message); },
    .make_decoder = [](TradeOutlet& outlet) -> std::unique_ptr<Decoder> {
      return std::make_unique<itch::StreamDecoder>(outlet);
    },
    .name = nasdaq::itch_name,
    .takes_for_trade =
        [](std::string_view message) {
          return std::string_view("ECPQB").find(message[0]) != std::string_view::npos;
        }};

}  // namespace tapeline::feeds
