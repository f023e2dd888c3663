#include "simulation/lines_oracle.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

namespace tapeline::simulation::lines {
namespace {

using Delivered = test::Receiver::Delivered;
using Place = std::pair<std::size_t, std::uint64_t>;  // A run, and a number in it.

class ChannelOracle {
 public:
  ChannelOracle(const Scenario& scenario, std::size_t channel)
      : scenario_(&scenario), channel_(channel) {
    for (const Packet& packet : scenario.packets) {
      if (packet.channel == channel) {
        observe(packet);
      }
    }
  }

  void check_next(const Delivered& message) {
    const Packet& packet = scenario_->packets.at(message.offset);
    const Run& run = scenario_->channels[channel_].runs[packet.run];
    const Place place{packet.run, message.sequence};
    require(stream_.value_or(message.stream) == message.stream, place, "is on a second stream");
    stream_ = message.stream;
    require(packet.first <= message.sequence && message.sequence < packet.end &&
                message.bytes == run.messages[message.sequence - run.first],
            place, "was altered");
    require(message.now >= packet.arrival, place, "was delivered before it came");
    require(std::exchange(now_, message.now) <= message.now, place, "made time go back");
    if (!delivered_.empty()) {
      const Place last = *delivered_.rbegin();
      require(last < place, place, "was delivered twice or out of order");
      const std::uint64_t next = last.first == place.first ? last.second + 1 : 1;
      require(place.second == next || message.after_gap, place, "follows a gap unannounced");
    }
    delivered_.insert(place);
  }

  [[nodiscard]] std::size_t stream() const { return stream_.value(); }

  void check_timely_copies_were_delivered(Coverage& coverage) const {
    for (const auto& [place, arrival] : first_copy_) {
      const std::int64_t waited = arrival - std::min(arrival, first_passed(place));
      require(waited > scenario_->gap_wait || delivered_.contains(place), place,
              "came in time and was not delivered");
      coverage["fills"] += waited > 0 && delivered_.contains(place) ? 1U : 0U;
      coverage["fills at the last moment"] += waited == scenario_->gap_wait ? 1U : 0U;
    }
  }

  void check_gaps(const feeds::StreamReport& report) const {
    std::multiset<std::uint64_t> reported;
    for (const feeds::Gap& gap : report.gaps) {
      for (std::uint64_t number = gap.first; number <= gap.last; ++number) {
        reported.insert(number);
      }
    }
    require(report.missing == reported.size(), "the gaps do not add up to the missing");
    for (const auto& [run, end] : ends_) {
      const std::uint64_t start = run == 0 ? first_copy_.begin()->first.second : 1;
      for (Place place{run, start}; place.second < end; ++place.second) {
        require(delivered_.contains(place) || !reported.extract(place.second).empty(), place,
                "was lost in silence");
      }
    }
    // A heartbeat may show that messages before the first were lost, if it comes in time.
    for (Place place = first_passed_.begin()->first; place < first_copy_.begin()->first;
         ++place.second) {
      reported.extract(place.second);
    }
    require(reported.empty(), "a message that is not missing was reported as missing");
  }

  void check_counts(const feeds::StreamReport& report) const {
    require(report.messages == delivered_.size(), "the count of messages is wrong");
    require(report.too_late == first_copy_.size() - delivered_.size(),
            "the count of messages that came too late is wrong");
    require(report.messages + report.duplicates + report.too_late == copies_,
            "the copies do not add up");
    require(report.late_join <= delivered_.begin()->second &&
                (report.late_join > 0 || scenario_->channels[channel_].runs[0].first == 1),
            "its late join is not reported");
    require(report.restarts == ends_.size() - 1, "the count of restarts is wrong");
    require(report.lines.size() == scenario_->channels[channel_].line_count,
            "a stream has the wrong lines");
  }

 private:
  void observe(const Packet& packet) {
    first_passed_.try_emplace({packet.run, packet.first}, packet.arrival);
    ends_[packet.run] = std::max(ends_[packet.run], packet.end);
    for (std::uint64_t number = packet.first; number < packet.end; ++number) {
      first_copy_.try_emplace({packet.run, number}, packet.arrival);
      ++copies_;
    }
  }

  // When the first packet that begins past this message came.
  [[nodiscard]] std::int64_t first_passed(const Place& place) const {
    std::int64_t earliest = std::numeric_limits<std::int64_t>::max();
    for (auto later = first_passed_.upper_bound(place); later != first_passed_.end(); ++later) {
      earliest = std::min(earliest, later->second);
    }
    return earliest;
  }

  void require(bool holds, const Place& place, const char* rule) const {
    if (!holds) {
      throw Violation(fmt::format("channel {} run {} message {} {}", channel_, place.first,
                                  place.second, rule));
    }
  }

  void require(bool holds, const char* rule) const {
    if (!holds) {
      throw Violation(fmt::format("channel {}: {}", channel_, rule));
    }
  }

  const Scenario* scenario_;
  std::size_t channel_;
  std::map<Place, std::int64_t> first_copy_;
  std::map<Place, std::int64_t> first_passed_;  // By where a packet begins.
  std::map<std::size_t, std::uint64_t> ends_;   // By run.
  std::uint64_t copies_ = 0;
  std::optional<std::size_t> stream_;
  std::set<Place> delivered_;
  std::int64_t now_ = 0;
};

}  // namespace

void check(const Scenario& scenario, const test::Receiver& receiver, Coverage& coverage) {
  std::set<std::size_t> streams;
  std::uint64_t missing = 0;
  for (std::size_t channel = 0; channel < scenario.channels.size(); ++channel) {
    ChannelOracle oracle(scenario, channel);
    for (const Delivered& message : receiver.delivered()) {
      if (scenario.packets.at(message.offset).channel == channel) {
        oracle.check_next(message);
      }
    }
    oracle.check_timely_copies_were_delivered(coverage);
    require_that(streams.insert(oracle.stream()).second, "two channels are one stream");
    const feeds::StreamReport report = receiver.streams().report(oracle.stream());
    oracle.check_gaps(report);
    oracle.check_counts(report);
    missing += report.missing;
    coverage["gaps"] += report.gap_count;
    coverage["duplicates"] += report.duplicates;
    coverage["too late"] += report.too_late;
    const bool resets = scenario.channels[channel].wire == Wire::pillar;
    coverage[resets ? "resets" : "new sessions"] += report.restarts;
  }
  coverage["rotations"] += scenario.rotations;
  require_that(receiver.streams().size() == streams.size(), "a stream is of no channel");
  require_that(receiver.losses().empty() == (missing == 0), "the findings disagree with the gaps");
  const auto tells_of_late_join = [](const std::string& note) {
    return note.starts_with("it joins");
  };
  require_that(std::ranges::all_of(receiver.notes(), tells_of_late_join),
               "a sound packet was called malformed");
}

}  // namespace tapeline::simulation::lines
