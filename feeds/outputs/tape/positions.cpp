#include "feeds/outputs/tape/positions.hpp"

#include <algorithm>
#include <utility>

#include <tapeline/core/quote.hpp>

namespace tapeline::feeds::tape {

void Positions::add(const Status& position) {
  const std::uint32_t input = names_->instrument(position.instrument).input;
  feeds_.resize(std::max(feeds_.size(), std::size_t{input} + 1));
  Feed& feed = feeds_[input];
  if (position.last >= position.first && position.first == feed.claimed_from) {
    feed.claimed = position.last;
    return;
  }
  if (feed.position.first != 0 && !feed.is_of_earlier_day) {
    earlier_.push_back(feed.position);
    earlier_.back().last = std::max(feed.position.last, feed.claimed);
  }
  feed = {position, position.last, position.first, true};
}

void Positions::move(const Trade& record) noexcept {
  const std::uint32_t input = names_->instrument(record.instrument).input;
  if (input < feeds_.size() && feeds_[input].position.first != 0) {
    Status& position = feeds_[input].position;
    const std::uint64_t seq =
        record.tag() == RecordTag::quote ? quote_in(record).seq.value_or(0) : record.seq;
    position.last = std::max(seq, position.first - 1);
    position.ts_recv = std::max(position.ts_recv, record.ts_recv);
    feeds_[input].has_moved = true;
    feeds_[input].is_of_earlier_day = false;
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
    feed.has_moved =
        feed.has_moved || (feed.claimed > feed.position.last && !feed.is_of_earlier_day);
    feed.position.last = std::max(feed.position.last, feed.claimed);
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
