#include "feeds/outputs/tape/positions.hpp"

#include <algorithm>
#include <utility>

#include <tapeline/core/quote.hpp>

#include "feeds/io/input/position_name.hpp"

namespace tapeline::feeds::tape {

void Positions::add(const Status& status) {
  const Instrument& named = names_->instrument(status.instrument);
  if (status.kind == StatusKind::position) {
    add_position(status);
  } else if (status.kind == StatusKind::gap && named.input < feeds_.size() &&
             named.symbol == names_->instrument(feeds_[named.input].position.instrument).symbol) {
    move(named.input, status.last, status.ts_recv);
  }
}

void Positions::add_position(const Status& position) {
  const std::uint32_t input = names_->instrument(position.instrument).input;
  feeds_.resize(std::max(feeds_.size(), std::size_t{input} + 1));
  Feed& feed = feeds_[input];
  const auto session_of = [this](const Status& one) {
    return PositionName::of(names_->conditions(one.reason)).session;
  };
  if (position.first == feed.claimed_from && session_of(position) == session_of(feed.position)) {
    feed.claimed = position.last;
    feed.claimed_at = position.ts_recv;
    feed.has_moved =
        feed.has_moved || (!feed.is_of_earlier_day && feed.position.reason != position.reason);
    feed.position.reason = position.reason;
    return;
  }
  const bool has_earlier = feed.position.first != 0;
  if (has_earlier && !feed.is_of_earlier_day) {
    earlier_.push_back(feed.position);
    earlier_.back().last = std::max(feed.position.last, feed.claimed);
  }
  feed = {.position = position,
          .claimed = position.last,
          .claimed_from = position.first,
          .since = has_earlier ? position.ts_recv : Feed().since,
          .has_moved = true};
}

void Positions::move(const Trade& record) noexcept {
  move(names_->instrument(record.instrument).input,
       record.tag() == RecordTag::quote ? quote_in(record).seq.value_or(0) : record.seq,
       record.ts_recv);
}

void Positions::move(std::uint32_t input, std::uint64_t last, std::int64_t time) noexcept {
  if (input < feeds_.size() && feeds_[input].position.first != 0 && time >= feeds_[input].since) {
    Feed& feed = feeds_[input];
    feed.position.last = std::max(feed.position.last, last);
    feed.position.ts_recv = std::max(feed.position.ts_recv, time);
    feed.has_moved = true;
    feed.is_of_earlier_day = false;
  }
}

void Positions::take_moved(std::vector<Status>& positions, std::size_t most) {
  for (; !earlier_.empty() && positions.size() < most; earlier_.erase(earlier_.begin())) {
    positions.push_back(earlier_.front());
  }
  for (Feed& feed : feeds_) {
    if (positions.size() < most && std::exchange(feed.has_moved, false)) {
      positions.push_back(feed.position);
    }
  }
}

void Positions::catch_up() noexcept {
  for (Feed& feed : feeds_) {
    feed.position.last = std::max(feed.position.last, feed.claimed);
    feed.position.ts_recv = std::max(feed.position.ts_recv, feed.claimed_at);
  }
}

void Positions::end_file() noexcept {
  for (Feed& feed : feeds_) {
    feed.has_moved = feed.position.first != 0 && !feed.is_of_earlier_day;
  }
}

void Positions::begin_file(bool is_new_day) noexcept {
  for (Feed& feed : feeds_) {
    feed.is_of_earlier_day = feed.is_of_earlier_day || is_new_day;
    feed.has_moved = feed.position.first != 0 && !feed.is_of_earlier_day;
    feed.position.first = feed.position.first != 0 ? feed.position.last + 1 : 0;
  }
}

}  // namespace tapeline::feeds::tape
