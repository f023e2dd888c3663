#include <optional>
#include <utility>

#include "feeds/io/input/snapshot.hpp"
#include "feeds/venues/itch/cutter.hpp"
#include "feeds/venues/itch/depth.hpp"
#include "feeds/venues/itch/time_and_sales.hpp"
#include "feeds/venues/itch/venue.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"
#include "feeds/venues/nasdaq/per_day.hpp"

namespace tapeline::feeds {
namespace itch {
namespace {

/// A gap changes nothing that is known: an order keeps its price for as long as its reference.
/// Each session numbers its orders and stocks anew.
class StreamDecoder final : public FeedDecoder, public SnapshotDecoder {
 public:
  explicit StreamDecoder(FeedStream stream)
      : guard_(nasdaq::Feed::itch),
        date_(stream),
        days_(stream.memory()),
        sales_(stream, date_),
        stream_(stream) {
    if (stream.books() != nullptr) {
      depth_.emplace(stream);
    }
  }

  void decode_packet(const FeedPacket& packet) override try {
    if (depth_) {
      WithDepth with_depth{this, &*depth_};
      packet.give_to(with_depth);
    } else {
      packet.give_to(*this);
    }
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*packet.arrival().input, packet.arrival().offset);
  }

  [[gnu::always_inline]] void decode(const FeedMessage& message) override {
    const std::string_view bytes = message.bytes();
    if (!guard_.admits(message)) {
      return;
    }
    date_.follow(time_of(bytes), message.arrival());
    apply(message, days_.on(date_.trading_day()));
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    const DayState& day = days_.latest();
    for (const std::string_view message : messages) {
      if (message.size() >= DayState::shortest_order) [[likely]] {
        day.prefetch(message);
        if (depth_) {
          depth_->prefetch(message);
        }
      }
    }
  }

  void start_snapshot() override {
    days_.on(date_.trading_day()).orders = OrderTable(stream_.memory());
    if (depth_) {
      stream_.books()->start_day(/*saw_opening=*/true);
    }
  }

  void restore(const FeedMessage& message) override try {
    const std::string_view bytes = message.bytes();
    if (!is_whole(bytes)) {
      return;
    }
    DayState& day = days_.on(date_.trading_day());
    if (depth_) {
      static_cast<void>(depth_->apply(bytes, day));
    }
    if (bytes[0] == 'E' || bytes[0] == 'C') {
      day.orders.reduce(ref_of(bytes), wire::big<std::uint32_t>(bytes, 19));
    } else if (bytes[0] == 'R' || bytes[0] == 'H') {
      sales_.apply(message, day);
    } else {
      day.apply_order(bytes);
    }
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*message.arrival().input, message.arrival().offset);
  }

  void on_session_start() override { on_session_end(); }
  void on_session_end() override {
    days_.clear();
    sales_.forget_trades();
    day_of_depth_.reset();
    if (depth_) {
      depth_->forget_stocks();
    }
  }
  void on_input_end() override { sales_.finish(); }

 private:
  struct WithDepth {
    [[gnu::always_inline]] void decode(const FeedMessage& message) const {
      if (!decoder->guard_.admits(message)) {
        return;
      }
      TradingDate& date = decoder->date_;
      date.follow(time_of(message.bytes()), message.arrival());
      DayState& day = decoder->days_.on(date.trading_day());
      if (date.trading_day() != decoder->day_of_depth_) [[unlikely]] {
        decoder->turn_books(message, *depth);
      }
      const bool has_news = depth->apply(message.bytes(), day);
      decoder->apply(message, day);
      if (has_news) {
        depth->complete(date, [&message](std::int64_t instant) { return message.at(instant); });
      }
    }

    StreamDecoder* decoder;
    Depth* depth;
  };

  [[gnu::always_inline]] void apply(const FeedMessage& message, DayState& day) {
    if (day.apply_order(message.bytes()) || sales_.apply(message, day)) {
      date_.advance(message);
    }
  }

  // A day opens with a system event. Any other change of date may be a capture's clock at fault.
  void turn_books(const FeedMessage& message, Depth& depth) {
    if (std::exchange(day_of_depth_, date_.trading_day())) {
      depth.forget_stocks();
      stream_.books()->start_day(message.bytes().starts_with('S'));
    }
  }

  nasdaq::DialectGuard guard_;
  TradingDate date_;
  nasdaq::PerDay<DayState> days_;
  TimeAndSales sales_;
  FeedStream stream_;
  std::optional<Depth> depth_;
  std::optional<std::int64_t> day_of_depth_;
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
    .takes_for_trade = itch::bears_trade,
    .snapshots = &glimpse,
    .make_cutter =
        [](const FeedOptions& /*options*/) { return itch::make_cutter(itch::Version::v5_0); },
    .is_close =
        [](std::string_view message) {
          return message.size() == 12 && itch::is_event(message, 'C');
        },
    .is_common =
        [](std::string_view message) {
          return message[0] == 'S' || (message[0] == 'R' && message.size() == 39);
        }};

}  // namespace tapeline::feeds
