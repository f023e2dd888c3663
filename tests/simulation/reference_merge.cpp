#include "simulation/reference_merge.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

namespace tapeline::simulation {
namespace {

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();

}  // namespace

ReferenceMerge::ReferenceMerge(const Scenario& scenario, const History& history)
    : scenario_(&scenario),
      history_(&history),
      ports_(scenario.feeds.size(), Port{.promised = lowest}),
      groups_(scenario.options.groups,
              Group{{}, std::vector(scenario.feeds.size(), lowest), {lowest, 0, 0}, {}}) {
  std::ranges::remove_copy_if(history.merged, std::back_inserter(emitted_), &Record::is_mark);
}

void ReferenceMerge::check() {
  for (const auto& event : history_->events) {
    std::visit([this](const auto& happened) { apply(happened); }, event);
  }
  for (const Group& group : groups_) {
    for (const auto& [place, waiting] : group.waiting) {
      require(false, "never left", waiting.record);
    }
  }
}

void ReferenceMerge::apply(const Pushed& pushed) {
  const MergeOptions& options = scenario_->options;
  Record record = pushed.item;
  Port& port = ports_[record.port];
  port.places.resize(record.number + 1);
  record.bad_time = options.max_ahead && record.key > record.received + options.max_ahead->count();
  if (record.is_mark) {
    port.promised = record.bad_time ? port.promised : std::max(port.promised, record.key);
    return;
  }
  Group& group = groups_[record.group];
  std::int64_t& watermark = group.watermarks[record.port];
  watermark = std::max(watermark, port.promised);
  record.late = !record.bad_time && record.key < watermark;
  const Place place{record.late || record.bad_time ? watermark : record.key, record.port,
                    record.number};
  const std::int64_t window = options.port_reorder.empty() ? 0 : options.port_reorder[record.port];
  if (!record.bad_time && record.key >= lowest + window) {
    watermark = std::max(watermark, record.key - window);
  }
  port.places[record.number] = place;
  group.waiting[place] = {record, std::nullopt, polls_ + 1};
}

void ReferenceMerge::apply(const Polled& poll) {
  start_poll(poll.now);
  while (next_emitted_ < poll.out || next_rejected_ < poll.rejected) {
    const bool rejection_is_next =
        next_rejected_ < poll.rejected &&
        (next_emitted_ == poll.out || can_be_rejected_now(history_->rejected.at(next_rejected_)));
    if (rejection_is_next) {
      leave(history_->rejected.at(next_rejected_++), true, poll.now);
    } else {
      leave(emitted_.at(next_emitted_++), false, poll.now);
    }
  }
  if (poll.had_room) {
    for (const Group& group : groups_) {
      check_nothing_must_leave(group, poll.now);
    }
  }
  last_poll_had_room_ = poll.had_room;
}

void ReferenceMerge::start_poll(nanoseconds now) {
  ++polls_;
  // A grouped merge that ran out of room goes on with the input that it had then.
  if (!scenario_->grouped || last_poll_had_room_) {
    last_fresh_poll_ = polls_;
  }
  if (!scenario_->options.max_hold) {
    return;
  }
  for (Group& group : groups_) {
    group.due.clear();
    for (auto& [place, waiting] : group.waiting) {
      if (!waiting.deadline) {
        waiting.deadline = (scenario_->timed ? nanoseconds(waiting.record.received) : now) +
                           *scenario_->options.max_hold;
      }
      if (*waiting.deadline <= now) {
        group.due.emplace_back(place, *waiting.deadline);
      }
    }
  }
}

bool ReferenceMerge::before(const Place& a, const Place& b) const {
  const auto [a_key, a_port, a_number] = a;
  const auto [b_key, b_port, b_number] = b;
  return a_key < b_key ||
         (a_key == b_key && scenario_->options.ties == Ties::port && a_port < b_port);
}

std::optional<nanoseconds> ReferenceMerge::blockers_backlog(const Group& group, Place place) const {
  std::optional<nanoseconds> oldest;
  for (std::uint32_t port = 0; port < ports_.size(); ++port) {
    const std::int64_t watermark = std::max(group.watermarks[port], ports_[port].promised);
    if (!ports_[port].closed && before({watermark, port, 0}, place)) {
      oldest = std::min(oldest.value_or(nanoseconds::max()), ports_[port].backlog);
    }
  }
  return oldest;
}

bool ReferenceMerge::is_next(const Record& record) const {
  const Group& group = groups_[record.group];
  const Place place = ports_[record.port].places.at(record.number);
  for (const auto& [other, waiting] : group.waiting) {
    if (other >= place) {
      break;
    }
    // Groups take their input in turn, and what the output has already passed leaves as it comes.
    const bool excused = waiting.first_poll > last_fresh_poll_ ||
                         (scenario_->grouped && !before(group.frontier, place));
    if (!excused && (before(other, place) || waiting.record.port == record.port)) {
      return false;
    }
  }
  return true;
}

bool ReferenceMerge::can_be_rejected_now(const Record& record) const {
  const Group& group = groups_[record.group];
  const auto found = group.waiting.find(ports_[record.port].places.at(record.number));
  return found != group.waiting.end() && is_next(record) &&
         (found->second.record.late || record.bad_time || before(found->first, group.frontier));
}

void ReferenceMerge::leave(const Record& record, bool rejected, nanoseconds now) {
  require(record.number < ports_.at(record.port).places.size(), "was never pushed", record);
  Group& group = groups_.at(record.group);
  const Place place = ports_[record.port].places[record.number];
  const auto found = group.waiting.find(place);
  require(found != group.waiting.end(), "left twice", record);
  // A full buffer makes the engine choose among the records that it had room to look at.
  const bool is_in_order = is_next(record);
  require(is_in_order || scenario_->tight_buffer, "left out of order", record);

  const std::optional<nanoseconds> backlog = blockers_backlog(group, place);
  if (backlog && before(group.frontier, place)) {
    // Backlogs are read when a grouped round starts, and may have been declared since.
    const nanoseconds horizon = last_fresh_poll_ == polls_ ? *backlog : nanoseconds::max();
    const bool expired = std::ranges::any_of(group.due, [&](const auto& due) {
      return !before(due.first, place) && due.second <= now && due.second < horizon;
    });
    require(expired || scenario_->tight_buffer, "left while a port was in its way", record);
    ++(expired ? expired_ : forced_);
  }

  Record expected = found->second.record;
  const Place own{expected.key, expected.port, 0};
  expected.late = expected.late || (!expected.bad_time && before(own, group.frontier));
  require(record == expected, "was changed, or has the wrong flags", record);
  require(rejected == ((record.late || record.bad_time) && scenario_->options.late == Late::reject),
          "went to the wrong output", record);
  if (!rejected && !record.bad_time && before(group.frontier, own)) {
    group.frontier = own;
  }
  group.waiting.erase(found);
}

void ReferenceMerge::check_nothing_must_leave(const Group& group, nanoseconds now) const {
  if (group.waiting.empty()) {
    return;
  }
  const bool any_backlog = std::ranges::any_of(
      ports_, [&](const Port& port) { return !port.closed && port.backlog <= now; });
  if (any_backlog && (scenario_->grouped || scenario_->tight_buffer)) {
    return;  // These wait for a backlog on any port, so that their output does not depend on
             // timing.
  }
  const auto& [place, first] = *group.waiting.begin();
  const std::optional<nanoseconds> backlog = blockers_backlog(group, place);
  require(backlog.has_value(), "stayed with no port in its way", first.record);
  require(before(group.frontier, place) || *backlog <= now,
          "stayed although the output had passed it", first.record);
  for (const auto& [due, deadline] : group.due) {
    require(!group.waiting.contains(due) || deadline >= *backlog, "stayed past a hold",
            first.record);
  }
}

}  // namespace tapeline::simulation
