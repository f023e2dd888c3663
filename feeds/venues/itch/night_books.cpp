#include "feeds/venues/itch/night_books.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tapeline::feeds::itch {

NightBooks::NightBooks(FeedStream stream)
    : stream_(stream),
      books_(stream.books()),
      sessions_{{{Depth(stream)}, {Depth(stream)}, {Depth(stream)}, {Depth(stream)}}},
      holdings_(stream.memory()) {}

void NightBooks::begin(std::size_t session, bool saw_opening,
                       const std::optional<EventTime>& time) {
  close(session, time);
  for (Holding& holding : holdings_) {
    holding.lacks_orders_of[session] = false;
  }
  sessions_[session].depth.forget_stocks();
  // With no gap since another session's opening, one whose own was not seen must be the older.
  bool is_older = false;
  for (std::size_t other = 0; other < session_count && !saw_opening; ++other) {
    is_older |= session_venues[other] == session_venues[session] && sessions_[other].turn != 0 &&
                sessions_[other].is_whole;
  }
  sessions_[session].turn = is_older ? oldest_turn : ++turns_;
  sessions_[session].is_whole = saw_opening;
}

void NightBooks::close(std::size_t session, const std::optional<EventTime>& time) {
  sessions_[session].turn = 0;
  for (std::uint32_t number = 0; number < holdings_.size(); ++number) {
    if (holdings_[number].holder == session) {
      holdings_[number].holder = nobody;
      empty(FeedBooks::Id{number});
      if (time) {
        books_->complete(FeedBooks::Id{number}, *time);
      }
    }
  }
}

void NightBooks::on_gap() noexcept {
  for (Session& session : sessions_) {
    session.is_whole = false;
  }
}

bool NightBooks::claim(std::size_t session, FeedBooks::Id book, std::string_view body) {
  if (!is_add(body)) {
    return body[0] == 'R';  // A round lot is the same in every session.
  }
  const auto number = static_cast<std::size_t>(book);
  holdings_.resize(std::max(holdings_.size(), number + 1));
  Holding& holding = holdings_[number];
  Session& claimant = sessions_[session];
  const bool is_held = holding.holder != nobody;
  if (claimant.turn <= (is_held ? sessions_[holding.holder].turn : 0)) {
    holding.lacks_orders_of[session] = true;
    ++hidden_orders_;
    return false;
  }
  if (is_held) {
    holding.lacks_orders_of[holding.holder] = true;
  }
  holding.holder = static_cast<std::uint8_t>(session);
  empty(book);
  claimant.depth.restore_halts(body);
  if (holding.lacks_orders_of[session]) {
    books_->mark_stale(book);
  } else if (claimant.is_whole) {
    books_->mark_whole(book);
  }
  return true;
}

void NightBooks::empty(FeedBooks::Id book) {
  books_->set_side(book, Side::buy, {});
  books_->set_side(book, Side::sell, {});
}

void NightBooks::finish() const {
  if (hidden_orders_ > 0) {
    stream_.note(
        fmt::format("some orders ({}) are in no book, since their session had closed or a later "
                    "one had orders in the same symbol. Their trades are all given.",
                    hidden_orders_));
  }
}

}  // namespace tapeline::feeds::itch
