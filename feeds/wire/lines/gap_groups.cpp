#include "feeds/wire/lines/gap_groups.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "feeds/io/input/session_name.hpp"
#include "feeds/wire/lines/placement.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::int64_t lag_in_one_capture = heartbeat_interval;
constexpr std::int64_t lag_between_captures = 16 * heartbeat_interval;
/// In this time a line sends again, and so does a group, if only to say that it is idle.
constexpr std::int64_t shortest_trial = 2 * heartbeat_interval;

}  // namespace

void GapGroups::hear(const Line& line, const Frame& frame, std::int64_t now) {
  if (is_own(frame)) {
    Trial& trial = trials_[&line];
    trial.heard = now;
    trial.running += line.first && frame.sequence == line.last.sequence ? now - line.last.now : 0;
    trial.is_line |= frame.messages.empty();
  } else if (is_idle_heartbeat(frame) && line.first) {
    trials_[&line].heard = now;
  } else if (is_idle_heartbeat(frame) && !proven_.contains(line.address)) {
    // Line B's last idle heartbeat of the morning may come after line A has begun.
    const auto is_busy = [&](const Line* feed) {
      const std::int64_t lag = feed->is_in(line.input) ? lag_in_one_capture : lag_between_captures;
      return after(feed->first.value_or(feed->last).now, lag) <= now &&
             now <= after(feed->last.now, heartbeat_interval);
    };
    if (std::ranges::any_of(feeds_beside(line, now), is_busy) && !has_run_on(line.address)) {
      proven_.insert(line.address);
    }
  }
}

bool GapGroups::is_answer(const Line& line, const Frame& frame, std::int64_t now) const {
  return !line.first && is_own(frame) && !frame.messages.empty() &&
         proven_.contains(line.address) &&
         std::ranges::any_of(feeds_beside(line, now), [&](const Line* feed) {
           return frame.sequence < feed->last.sequence;
         });
}

bool GapGroups::needs_time(std::int64_t now) const {
  return std::ranges::any_of(*lines_, [&](const Line& line) {
    return line.phase == Line::Phase::ripe && may_be_one(line) && line.first &&
           now < after(line.first->now, shortest_trial) && !feeds_ahead_of(line).empty();
  });
}

std::set<const Line*> GapGroups::judge(const Disagree& disagree) {
  std::set<const Line*> groups;
  for (Line& line : *lines_) {
    if (line.phase != Line::Phase::ripe || !may_be_one(line)) {
      continue;
    }
    const auto agrees = [&](const Line* feed) { return !disagree(line, *feed); };
    if (std::ranges::any_of(feeds_ahead_of(line), agrees) && !has_run_on(line.address)) {
      groups.insert(&line);
      presumed_.try_emplace(line.address, line.input);
      trials_.erase(&line);
      line.forget_frames();
    }
  }
  std::erase_if(trials_, [](const auto& trial) { return !may_be_one(*trial.first); });
  return groups;
}

Line* GapGroups::line_served_by(const Line& group, std::int64_t now) const {
  std::vector<Line*> feeds = feeds_beside(group, now);
  if (std::ranges::any_of(feeds, &Line::stream)) {
    std::erase_if(feeds, [](const Line* feed) { return feed->stream == nullptr; });
  }
  const bool is_of_one_stream =
      !feeds.empty() &&
      std::ranges::adjacent_find(feeds, std::not_equal_to(), &Line::stream) == feeds.end();
  return is_of_one_stream ? feeds.front() : nullptr;
}

void GapGroups::finish() const {
  for (const auto& [address, input] : presumed_) {
    const auto became_a_line = [&at = address](const Line& line) {
      return line.address == at && line.first;
    };
    if (!proven_.contains(address) && std::ranges::none_of(*lines_, became_a_line)) {
      input->findings.note(fmt::format(
          "{0} was taken for a gap group, so its packets only filled gaps. If it is a feed of its "
          "own, read it with ,stream={0}.",
          address.text()));
    }
  }
}

// The lines that have its channel and its port, and have been heard since last night.
std::vector<Line*> GapGroups::feeds_beside(const Line& group, std::int64_t now) const {
  std::vector<Line*> feeds;
  for (Line& line : *lines_) {
    if (line.first && line.transport == group.transport &&
        line.splitter.channel() == group.splitter.channel() &&
        line.address.port == group.address.port && line.address != group.address &&
        now <= after(line.last.now, overnight) && runs_on(line, line.last.now)) {
      feeds.push_back(&line);
    }
  }
  return feeds;
}

std::vector<Line*> GapGroups::feeds_ahead_of(const Line& line) const {
  const std::int64_t start = line.first.value_or(line.last).now;
  std::vector<Line*> feeds = feeds_beside(line, start);
  // A capture may begin with an answer, but then the line soon follows.
  const bool was_running = std::ranges::any_of(feeds, [&](const Line* feed) {
    const std::int64_t by = feed->is_in(line.input) ? after(start, heartbeat_interval) : start;
    return feed->first.value_or(feed->last).now <= by;
  });
  std::erase_if(feeds, [&](const Line* feed) {
    return !was_running || feed->last.sequence < line.last.sequence;
  });
  return feeds;
}

// Whether it has done so for at least half of its time.
bool GapGroups::runs_on(const Line& line, std::int64_t until) const {
  const auto trial = trials_.find(&line);
  return !may_be_one(line) || trial == trials_.end() || trial->second.is_line ||
         trial->second.running >= (until - line.first.value_or(line.last).now) / 2;
}

// Its silence counts against it for as long as its capture goes on.
bool GapGroups::has_run_on(const Address& address) const {
  return std::ranges::any_of(*lines_, [&](const Line& line) {
    if (line.address != address || !line.first) {
      return false;
    }
    const auto trial = trials_.find(&line);
    if (!may_be_one(line) || trial == trials_.end() || trial->second.is_line) {
      return true;
    }
    std::int64_t until = trial->second.heard;
    for (const Line* const feed : feeds_beside(line, line.first->now)) {
      until = feed->is_in(line.input) ? std::max(until, feed->last.now) : until;
    }
    return trial->second.running > 0 && runs_on(line, until);
  });
}

}  // namespace tapeline::feeds
