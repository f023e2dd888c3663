#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <vector>

#include "feeds/venues/itch/depth.hpp"
#include "feeds/venues/itch/night_messages.hpp"

namespace tapeline::feeds::itch {

/// The books of a stream that has several sessions at once.
///
/// A tape has one book for a venue and a symbol, but Nasdaq's night and day are one venue, and
/// their messages overlap before 04:00. So one session at a time holds a book, and their orders
/// never mix. A session takes a book with an add, unless one that began later holds it, and gives
/// it up at its close.
class NightBooks {
 public:
  /// The run must want books.
  explicit NightBooks(FeedStream stream);

  /// These three are as Depth's.
  [[nodiscard, gnu::always_inline]] bool apply(std::size_t session, std::string_view body,
                                               DayState& day) {
    return sessions_[session].depth.apply(body, day, [&](FeedBooks::Id book) {
      const auto number = static_cast<std::size_t>(book);
      return (number < holdings_.size() && holdings_[number].holder == session) ||
             claim(session, book, body);
    });
  }
  void complete(std::size_t session, const EventTime& time) {
    sessions_[session].depth.complete(time);
  }
  void prefetch(std::size_t session, std::string_view body) const noexcept {
    sessions_[session].depth.prefetch(body);
  }

  /// Both empty the session's books. With no time, each is given with its next event.
  void begin(std::size_t session, bool saw_opening, const std::optional<EventTime>& time);
  void close(std::size_t session, const std::optional<EventTime>& time);
  void on_gap() noexcept;
  /// For the end of the transport's session, after which the stream sees to the books themselves.
  void clear() noexcept { holdings_.clear(); }
  /// Notes the orders that no book showed.
  void finish() const;

 private:
  static constexpr std::uint8_t nobody = session_count;
  static constexpr std::uint64_t oldest_turn = 1;

  struct Session {
    Depth depth;
    std::uint64_t turn = 0;  ///< Higher for one that began later, and 0 for one that has closed.
    bool is_whole = false;   ///< No message has been missed since its opening.
  };
  struct Holding {
    std::uint8_t holder = nobody;
    std::array<bool, session_count> lacks_orders_of{};
  };

  /// For a book that the session does not hold. Returns whether the message may change it.
  [[nodiscard]] bool claim(std::size_t session, FeedBooks::Id book, std::string_view body);
  void empty(FeedBooks::Id book);

  FeedStream stream_;
  FeedBooks* books_;
  std::array<Session, session_count> sessions_;
  std::pmr::vector<Holding> holdings_;  // By book.
  std::uint64_t turns_ = oldest_turn;
  std::uint64_t hidden_orders_ = 0;
};

}  // namespace tapeline::feeds::itch
