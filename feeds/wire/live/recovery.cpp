#include "feeds/wire/live/recovery.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "feeds/io/input/session_name.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t catch_up_patience = 2000 * millisecond;
constexpr std::uint64_t most_per_reply = 1024;
constexpr std::int64_t time_to_send_a_message = 20'000;

// With no session names, a server whose numbers have started again would answer with the new ones.
bool is_past_asking(const Epochs& epochs) noexcept {
  return !epochs.empty() && !is_named(epochs.current().session) &&
         epochs.current().id != epochs.all().back().id;
}

}  // namespace

Recovery::Recovery(std::int64_t gap_wait, bool catches_up, const ReplayPace& pace, Send send)
    : gap_wait_(gap_wait),
      catches_up_(catches_up),
      pace_(pace),
      send_(std::move(send)),
      per_reply_(pace.most_per_request != 0 ? pace.most_per_request : 64) {
  in_flight_.reserve(pace.most_in_flight);
}

void Recovery::ask(const LineArbiter& arbiter, std::int64_t now, std::size_t lines) {
  std::array<Gap, ReplayPace().most_in_flight> room;
  const Epochs& epochs = arbiter.epochs();
  const std::span<const Gap> holes =
      is_past_asking(epochs) ? std::span<const Gap>() : arbiter.find_holes(room);
  if (!holes.empty() && std::exchange(epoch_, epochs.current().id) != epochs.current().id) {
    in_flight_.clear();
  }
  std::erase_if(in_flight_, [&](const Request& request) {
    return now >= request.stale_at ||
           std::ranges::none_of(holes, [&](const Gap& hole) { return request.overlaps(hole); });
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
    cover(hole, epochs.current().session, now);
  }
  for (const Request& request : in_flight_) {
    next_time_ = std::min(next_time_, request.stale_at);
  }
}

// A server that does not answer is asked less and less often.
std::int64_t Recovery::wait_for_reply(std::int64_t now) const noexcept {
  return std::max({std::clamp(gap_wait_ / 4, millisecond / 4, 50 * millisecond),
                   std::min((now - hopeful_since_) / 4, 1000 * millisecond), pace_.least_wait});
}

void Recovery::cover(const Gap& hole, const Frame::Session& session, std::int64_t now) {
  for (std::uint64_t first = hole.first;
       first <= hole.last && in_flight_.size() < pace_.most_in_flight;) {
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
      send_({session, first, end - first});
      const auto streamed =
          static_cast<std::int64_t>(std::min(end - first, pace_.most_per_request));
      in_flight_.push_back(
          {first, end, after(now, wait_for_reply(now) + (streamed * time_to_send_a_message))});
      ++requests_;
    }
    first = end;
  }
}

bool Recovery::has_asked_for(const Gap& range) const noexcept {
  return std::ranges::any_of(in_flight_, [&](const Request& one) { return one.overlaps(range); });
}

void Recovery::on_reply(const Frame& reply, bool advanced, std::int64_t now) noexcept {
  if (advanced) {
    renew_hope(now);
  }
  // One with no messages is a refusal, which is not worth asking again at once.
  if (!reply.messages.empty()) {
    is_answered_ = true;
    pace_.most_per_request == 0 ? on_whole_reply(reply) : on_part_of_reply(reply, now);
  }
}

void Recovery::on_whole_reply(const Frame& reply) noexcept {
  const auto request = std::ranges::find(in_flight_, reply.sequence, &Request::first);
  if (request != in_flight_.end()) {
    if (end_of(reply) < request->end) {
      per_reply_ = std::max<std::uint64_t>(reply.messages.size(), per_reply_ / 2);
    } else if (reply.messages.size() >= per_reply_) {
      per_reply_ = std::min(per_reply_ + 1, most_per_reply);
    }
    in_flight_.erase(request);
  }
}

// Requests are served in order, so the later ones are not overdue while this one is answered.
void Recovery::on_part_of_reply(const Frame& reply, std::int64_t now) noexcept {
  const Gap range{reply.sequence, end_of(reply) - 1};
  const std::int64_t due = after(now, wait_for_reply(now));
  bool is_later = false;
  for (Request& request : in_flight_) {
    if (is_later) {
      request.stale_at = std::max(request.stale_at, due);
    } else if (request.overlaps(range)) {
      request.stale_at = due;
      is_later = true;
    }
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
