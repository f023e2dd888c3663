// Cboe's US equities Multicast PITCH. A stream is one unit: a range of symbols with its own
// numbers, clock and orders.

#include <optional>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/snapshot.hpp"
#include "feeds/venues/cboe/cutter.hpp"
#include "feeds/venues/cboe/depth.hpp"
#include "feeds/venues/cboe/dialects.hpp"
#include "feeds/venues/cboe/time_and_sales.hpp"
#include "feeds/venues/cboe/venue.hpp"

namespace tapeline::feeds {
namespace cboe {
namespace {

class PitchDecoder final : public FeedDecoder, public SnapshotDecoder {
 public:
  explicit PitchDecoder(FeedStream stream)
      : stream_(stream),
        clock_(stream),
        listings_(stream),
        orders_(stream.memory()),
        sales_(stream, clock_, listings_, orders_) {
    if (FeedBooks* const books = stream.books()) {
      depth_.emplace(*books, listings_, orders_);
    }
  }

  void decode_packet(const FeedPacket& packet) override try {
    packet.give_to(*this);
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*packet.arrival().input, packet.arrival().offset);
  }

  [[gnu::always_inline]] void decode(const FeedMessage& source) override {
    if (source.bytes().size() < 2) [[unlikely]] {
      return;
    }
    const Message message(source.bytes());
    if (message.action() <= Action::modify && message.is_whole() &&
        message.price() <= highest_price && !depth_) [[likely]] {
      clock_.follow(source, message);
      orders_.apply(message);
    } else {
      decode_any(source);
    }
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    constexpr std::size_t shortest_order = 14;
    for (const std::string_view bytes : messages) {
      if (bytes.size() >= shortest_order) [[likely]] {
        const Message message(bytes);
        if (depth_) {
          orders_.prefetch(message.order());
          depth_->prefetch(message);
        } else {
          orders_.prefetch_in_stages(message.order());
        }
      }
    }
  }

  void start_snapshot() override { clear({}); }

  void restore(const FeedMessage& source) override try {
    if (source.bytes().size() < 2) {
      return;
    }
    const Message message(source.bytes());
    if (message.type() == Type::spin_finished && message.bytes().size() >= 6) {
      orders_.mark_as_spun();
      sales_.note_spin(message.u32(2));
    } else if (message.is_sound()) {
      apply(source, message, {});
    } else if (message.is_about_an_order()) {
      lose_orders();
    }
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*source.arrival().input, source.arrival().offset);
  }

  void on_gap() override {
    clock_.lose_second();
    orders_.doubt_prices();
  }
  void on_session_start() override { on_session_end(); }
  void on_session_end() override {
    clock_.reset();
    orders_.clear();
    sales_.forget_trades();
    for (Listing& listing : listings_.all()) {
      listing.status = ' ';
    }
  }
  void on_input_end() override { sales_.finish(); }

 private:
  [[gnu::noinline]] void decode_any(const FeedMessage& source) {
    const Message message(source.bytes());
    if (!message.is_sound()) [[unlikely]] {
      reject(source, message);
    } else if (message.action() == Action::set_second) {
      clock_.set_second(source, message);
    } else if (message.action() != Action::unknown) {
      if (message.bears_a_trade()) {
        sales_.print(source);
      }
      apply(source, message, depth_ ? clock_.time_of(source, message) : std::nullopt);
      clock_.follow(source, message);
    }
  }

  /// All but its trade. Only books need the time.
  void apply(const FeedMessage& source, Message message, const std::optional<EventTime>& time) {
    if (message.is_about_an_order()) [[likely]] {
      depth_ ? depth_->apply(message, time) : orders_.apply(message);
    } else if (message.action() == Action::status && message.has_known_status()) {
      follow_status(source, message, time);
    } else if (message.action() == Action::clear) {
      clear(time);
    }
  }

  // Each day begins with every symbol suspended, and then queuing. Neither of those is news.
  void follow_status(const FeedMessage& source, Message message,
                     const std::optional<EventTime>& time) {
    Listing& listing = listings_.of(message.symbol());
    const char status = message.status();
    const bool was_trading = std::exchange(listing.status, status) == 'T';
    if (status != 'A' && (status != 'S' || was_trading)) {
      source.set_halted(listing.symbol, status != 'T', {&status, 1},
                        [&listing] { return listing.instrument; });
    }
    if (depth_) {
      depth_->follow_status(listing, time);
    }
  }

  void clear(const std::optional<EventTime>& time) {
    orders_.clear();
    if (depth_) {
      depth_->clear(time);
    }
  }

  [[gnu::cold]] void reject(const FeedMessage& source, Message message) {
    const auto type = static_cast<unsigned>(message.type());
    source.reject(message.is_whole()
                      ? fmt::format("a message of type 0x{:02X} has an impossible price.", type)
                      : fmt::format("a message of type 0x{:02X} has {} bytes, but needs {}.", type,
                                    message.bytes().size(), message.usual_size()));
    if (message.action() == Action::set_second) {
      clock_.lose_second();
    } else if (message.is_about_an_order() || message.action() == Action::clear) {
      lose_orders();
    }
  }

  /// A message that could not be read may have changed any order, as one in a gap may have.
  void lose_orders() {
    orders_.doubt_prices();
    stream_.lose_track();
  }

  FeedStream stream_;
  UnitClock clock_;
  Listings listings_;
  Orders orders_;
  TimeAndSales sales_;
  std::optional<Depth> depth_;
};

}  // namespace
}  // namespace cboe

const Protocol pitch_protocol{
    .feed = "pitch",
    .transport = &pitch_transport,
    .knows = cboe::is_of_equities,
    .make_decoder = [](FeedStream stream) -> std::unique_ptr<FeedDecoder> {
      return std::make_unique<cboe::PitchDecoder>(stream);
    },
    .name = "Cboe's US equities PITCH",
    .takes_for_trade =
        [](std::string_view message) {
          return message.size() >= 2 && cboe::Message(message).bears_a_trade();
        },
    .snapshots = &pitch_spin,
    .make_cutter = cboe::make_cutter,
    .is_close =
        [](std::string_view message) {
          return message.size() >= 2 && cboe::Message(message).type() == cboe::Type::end_of_session;
        }};

}  // namespace tapeline::feeds
