#include "feeds/venues/itch/time_and_sales.hpp"
#include "feeds/venues/itch/venue.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"
#include "feeds/venues/nasdaq/per_day.hpp"

namespace tapeline::feeds {
namespace itch {
namespace {

/// A gap changes nothing that is known: an order keeps its price for as long as its reference.
/// Each session numbers its orders and stocks anew.
class StreamDecoder final : public FeedDecoder {
 public:
  explicit StreamDecoder(FeedStream stream)
      : guard_(nasdaq::Feed::itch), date_(stream), books_(stream.memory()), sales_(stream, date_) {}

  void decode_packet(const FeedPacket& packet) override try {
    packet.give_to(*this);
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*packet.arrival().input, packet.arrival().offset);
  }

  [[gnu::always_inline]] void decode(const FeedMessage& message) override {
    const std::string_view bytes = message.bytes();
    if (!guard_.admits(message)) {
      return;
    }
    date_.follow(time_of(bytes), message.arrival());
    Book& book = books_.on(date_.trading_day());
    const bool advances = book.apply_order(bytes) || sales_.apply(message, book);
    if (advances) {
      date_.advance(message);
    }
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    const Book& book = books_.latest();
    for (const std::string_view message : messages) {
      if (message.size() >= Book::shortest_order) [[likely]] {
        book.prefetch(message);
      }
    }
  }

  void on_session_start() override { books_.clear(); }
  void on_session_end() override { books_.clear(); }
  void on_input_end() override { sales_.finish(); }

 private:
  nasdaq::DialectGuard guard_;
  TradingDate date_;
  nasdaq::PerDay<Book> books_;
  TimeAndSales sales_;
};

}  // namespace
}  // namespace itch

const Protocol itch_protocol{
    .feed = "itch",
    .transport = &mold_udp64,
    .knows =
        [](std::string_view message) { return nasdaq::belongs_to(nasdaq::Feed::itch, message); },
    .make_decoder = [](FeedStream stream) -> std::unique_ptr<FeedDecoder> {
      return std::make_unique<itch::StreamDecoder>(stream);
    },
    .name = nasdaq::itch_name,
    .takes_for_trade =
        [](std::string_view message) {
          return std::string_view("ECPQB").find(message[0]) != std::string_view::npos;
        }};

}  // namespace tapeline::feeds
