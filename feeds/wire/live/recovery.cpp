#include "feeds/wire/live/recovery.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tapeline::feeds {
namespace {

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t catch_up_patience = 2000 * millisecond;
constexpr std::uint64_t most_per_reply = 1024;

}  // namespace

Recovery::Recovery(std::int64_t gap_wait, bool catches_up, Send send)
    : gap_wait_(gap_wait), catches_up_(catches_up), send_(std::move(send)) {
  in_flight_.reserve(most_in_flight);
}

void Recovery::ask(const LineArbiter& arbiter, std::int64_t now, std::size_t lines) {
  std::array<Gap, most_in_flight> room;
  const std::span<const Gap> holes = arbiter.find_holes(room);
  std::erase_if(in_flight_, [&](const Request& request) {
    return now >= request.stale_at || std::ranges::none_of(holes, [&](const Gap& hole) {
             return request.end > hole.first && request.first <= hole.last;
           });
  });
  next_time_ = never;
  if (holes.empty()) {
    catches_up_ = catches_up_ && arbiter.counts().messages == 0;
    has_holes_ = is_answered_ = false;
    hopes_until_ = Epoch::unsent;
    return;
  }
  if (!std::exchange(has_holes_, true)) {
    renew_hope(now);
  }
  // Most holes are filled by the other line, and a server limits how much it is asked.
  const std::int64_t other_line_due = after(hopeful_since_, std::min(gap_wait_ / 8, millisecond));
  for (const Gap& hole : holes) {
    if (now < other_line_due && !arbiter.are_past(lines, hole.first)) {
      next_time_ = other_line_due;
      break;
    }
    cover(hole, arbiter.epochs().current().session, now);
  }
  for (const Request& request : in_flight_) {
    next_time_ = std::min(next_time_, request.stale_at);
  }
}

void Recovery::cover(const Gap& hole, const Frame::Session& session, std::int64_t now) {
  // A server that does not answer is asked less and less often.
  const std::int64_t wait = std::max(std::clamp(gap_wait_ / 4, millisecond / 4, 50 * millisecond),
                                     std::min((now - hopeful_since_) / 4, 1000 * millisecond));
  for (std::uint64_t first = hole.first;
       first <= hole.last && in_flight_.size() < most_in_flight;) {
    std::uint64_t end = first + std::min(per_reply_, hole.last - first + 1);
    bool is_asked = false;
    for (const Request& other : in_flight_) {
      if (other.first <= first && first < other.end) {
        is_asked = true;
        end = other.end;
        break;
      }
      end = other.first > first ? std::min(end, other.first) : end;
    }
    if (!is_asked) {
      send_({session, first, static_cast<std::uint16_t>(end - first)});
      in_flight_.push_back({first, end, after(now, wait)});
      ++requests_;
    }
    first = end;
  }
}

void Recovery::on_reply(const Frame& reply, bool advanced, std::int64_t now) noexcept {
  const auto request = std::ranges::find(in_flight_, reply.sequence, &Request::first);
  // One with no messages is a refusal, which is not worth asking again at once.
  if (request != in_flight_.end() && !reply.messages.empty()) {
    if (end_of(reply) < request->end) {
      per_reply_ = std::max<std::uint64_t>(reply.messages.size(), per_reply_ / 2);
    } else if (reply.messages.size() >= per_reply_) {
      per_reply_ = std::min(per_reply_ + 1, most_per_reply);
    }
    in_flight_.erase(request);
  }
  is_answered_ = is_answered_ || !reply.messages.empty();
  if (advanced) {
    renew_hope(now);
  }
}

void Recovery::move_on(std::int64_t now) noexcept {
  is_answered_ = false;
  renew_hope(now);
}

void Recovery::renew_hope(std::int64_t now) noexcept {
  hopeful_since_ = now;
  hopes_until_ = after(now, std::max(gap_wait_, catches_up_ ? catch_up_patience : 0));
}

}  // namespace tapeline::feeds
