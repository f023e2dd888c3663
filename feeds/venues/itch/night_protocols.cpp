// ITCH 5.2 and TotalView Plus: each message goes to the session that its first byte names.

#include <array>
#include <optional>

#include <fmt/core.h>

#include "feeds/io/input/clock.hpp"
#include "feeds/venues/itch/cutter.hpp"
#include "feeds/venues/itch/night_books.hpp"
#include "feeds/venues/itch/night_messages.hpp"
#include "feeds/venues/itch/time_and_sales.hpp"
#include "feeds/venues/itch/venue.hpp"

namespace tapeline::feeds {
namespace itch {
namespace {

constexpr std::string_view name_of(Version version) noexcept {
  return version == Version::plus ? "TotalView Plus" : "ITCH 5.2";
}

/// A session lasts from its opening event to the next, whatever the date does meanwhile.
template <Version version>
class NightDecoder final : public FeedDecoder {
 public:
  explicit NightDecoder(FeedStream stream)
      : stream_(stream),
        date_(stream),
        sales_(stream, date_, version),
        sessions_{{{new_day(0)}, {new_day(1)}, {new_day(2)}, {new_day(3)}}} {
    if (stream.books() != nullptr) {
      books_.emplace(stream);
    }
  }

  void decode_packet(const FeedPacket& packet) override try {
    packet.give_to(*this);
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(*packet.arrival().input, packet.arrival().offset);
  }

  [[gnu::always_inline]] void decode(const FeedMessage& message) override {
    if (!is_whole(version, message.bytes())) [[unlikely]] {
      reject_if_misread(message);
      return;
    }
    const std::size_t number = session_of(message.bytes()[0]);
    const std::string_view body = message.bytes().substr(1);
    Session& session = sessions_[number];
    if constexpr (version == Version::v5_2) {
      date_.follow(time_of(body), message.arrival());
    }
    if (session.phase != Phase::open || body[0] == 'S') [[unlikely]] {
      if (!follow_phase(number, message)) {
        return;
      }
    }
    session.heard = message.arrival().time;

    const bool has_news = books_ && books_->apply(number, body, session.day);
    if (session.day.apply_order(body) || sales_.apply(message, session.day)) {
      advance(message);
    }
    if (has_news) {
      if (const std::optional<std::int64_t> instant = instant_of(message)) [[likely]] {
        books_->complete(number, message.at(*instant));
      }
    }
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    for (const std::string_view message : messages) {
      if (message.size() > DayState::shortest_order && is_session_byte(version, message[0]))
          [[likely]] {
        sessions_[session_of(message[0])].day.prefetch(message.substr(1));
        if (books_) {
          books_->prefetch(session_of(message[0]), message.substr(1));
        }
      }
    }
  }

  void on_gap() override {
    for (Session& session : sessions_) {
      if (session.phase == Phase::open) {
        session.phase = Phase::after_gap;
      } else if (session.phase == Phase::closed) {
        session.phase = Phase::unheard;  // Its next opening may be in the gap.
      }
    }
    if (books_) {
      books_->on_gap();
    }
  }

  void on_session_start() override { on_session_end(); }
  void on_session_end() override {
    for (std::size_t number = 0; number < session_count; ++number) {
      sessions_[number] = {new_day(number)};
    }
    sales_.forget_trades();
    if (books_) {
      books_->clear();
    }
  }
  void on_input_end() override {
    sales_.finish();
    if (books_) {
      books_->finish();
    }
  }

 private:
  enum class Phase : std::uint8_t { unheard, open, after_gap, closed };

  struct Session {
    DayState day;
    Phase phase = Phase::unheard;
    std::int64_t heard = 0;  ///< When its last message came.
  };

  /// Each session is silent for at least seven hours of every day.
  static constexpr std::int64_t longest_silence = 6 * one_hour;

  [[nodiscard]] DayState new_day(std::size_t number) const {
    return DayState(stream_.memory(), version == Version::plus ? session_venues[number] : "");
  }

  /// Returns whether the message is to be read.
  [[gnu::noinline]] bool follow_phase(std::size_t number, const FeedMessage& message) {
    const std::string_view body = message.bytes().substr(1);
    if (const std::optional<std::string>& venue = stream_.venue();
        version == Version::plus && venue && *venue != session_venues[number]) {
      if (bears_trade(body)) {
        message.reject(
            fmt::format("a trade of {} would be taken for one of {}. Remove venue=, since "
                        "TotalView Plus names its venues.",
                        session_venues[number], *venue));
      }
      return false;
    }
    Session& session = sessions_[number];
    const bool opens = is_event(body, 'O');
    const bool has_missed_opening = session.phase == Phase::after_gap &&
                                    message.arrival().time > after(session.heard, longest_silence);
    if (opens || has_missed_opening || session.phase == Phase::unheard) {
      session = {new_day(number), Phase::open};
      session.day.session = ++sessions_begun_;
      if (books_) {
        books_->begin(number, opens, event_time_of(message));
      }
    }
    if (is_event(body, 'C')) {
      session.phase = Phase::closed;
      if (books_) {
        books_->close(number, event_time_of(message));
      }
    } else if (session.phase == Phase::after_gap) {
      session.phase = Phase::open;
    }
    return true;
  }

  /// A type that is new is skipped.
  [[gnu::cold]] static void reject_if_misread(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    const std::size_t least = bytes.size() < 2 ? 0 : body_lengths(version)[bytes[1]];
    if (least != 0 && is_session_byte(version, bytes[0])) {
      message.reject(fmt::format("a message of type {} has {} bytes, but in {} it has {}.",
                                 bytes[1], bytes.size(), name_of(version), least + 1));
    } else if (least != 0 && bears_trade(bytes.substr(1))) {
      message.reject(fmt::format("a trade begins with the byte {}, which is no session of {}.",
                                 wire::big<std::uint8_t>(bytes, 0), name_of(version)));
    }
  }

  /// Empty if the message's time cannot be right.
  [[nodiscard]] std::optional<std::int64_t> instant_of(const FeedMessage& message) const {
    if constexpr (version == Version::plus) {
      const std::int64_t time = unix_time_of(message.bytes().substr(1));
      return is_plausible_clock(time) ? std::optional(time) : std::nullopt;
    } else {
      return date_.instant();
    }
  }

  [[nodiscard]] std::optional<EventTime> event_time_of(const FeedMessage& message) const {
    const std::optional<std::int64_t> instant = instant_of(message);
    return instant ? std::optional(message.at(*instant)) : std::nullopt;
  }

  void advance(const FeedMessage& message) const {
    if constexpr (version == Version::v5_2) {
      date_.advance(message);
    } else if (const std::optional<std::int64_t> instant = instant_of(message)) [[likely]] {
      message.advance(*instant);
    }
  }

  FeedStream stream_;
  TradingDate date_;  // Only 5.2 needs it.
  TimeAndSales sales_;
  std::array<Session, session_count> sessions_;
  std::optional<NightBooks> books_;
  std::uint16_t sessions_begun_ = 0;
};

template <Version version>
constexpr Protocol night_protocol(std::string_view feed) noexcept {
  return {.feed = feed,
          .transport = &mold_udp64,
          .knows = [](std::string_view message) { return defines(version, message); },
          .make_decoder = [](FeedStream stream) -> std::unique_ptr<FeedDecoder> {
            return std::make_unique<NightDecoder<version>>(stream);
          },
          .name = name_of(version),
          // The other version may define an order too, and a later trade depends on it.
          .takes_for_trade = [](std::string_view message) { return is_whole(version, message); },
          .make_cutter = [](const FeedOptions& /*options*/) { return make_night_cutter(version); },
          .is_close =
              [](std::string_view message) {
                return is_whole(version, message) && is_event(message.substr(1), 'C');
              },
          .is_common =
              [](std::string_view message) {
                return is_whole(version, message) && (message[1] == 'S' || message[1] == 'R');
              },
          .is_timely = [](std::string_view message,
                          std::int64_t received) { return is_timely(version, message, received); }};
}

}  // namespace
}  // namespace itch

const Protocol itch_5_2_protocol = itch::night_protocol<itch::Version::v5_2>("itch-5.2");
const Protocol itch_plus_protocol = itch::night_protocol<itch::Version::plus>("itch-plus");

}  // namespace tapeline::feeds
