#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "feeds/wire/lines/line.hpp"

namespace tapeline::feeds {

/// Tells a channel's lines from its gap groups, whose answers look like the feed's own packets. A
/// gap group has the channel's port, and its numbers are behind a line's. A line that lags is
/// behind too, but it runs on from each packet to the next, while answers come in bursts.
///
/// An address is on trial from its first messages until their line would join a stream. A group is
/// tried again for its next answers, unless it has been seen idle while its channel was not.
class GapGroups {
 public:
  /// Whether two lines have sent other messages under the same numbers.
  using Disagree = std::function<bool(const Line&, const Line&)>;

  /// They must outlive it, and be up to date at each call.
  explicit GapGroups(std::deque<Line>& lines) noexcept : lines_(&lines) {}

  /// Whether its packets should be shown to hear(), before the line hears them.
  [[nodiscard]] static bool may_be_one(const Line& line) noexcept {
    return line.phase != Line::Phase::joined && line.splitter.channel() != 0 &&
           line.provenance == Provenance::captured && !line.input->options.stream;
  }
  void hear(const Line& line, const Frame& frame, std::int64_t now);
  /// Whether the frame is an answer, with no need of a trial.
  [[nodiscard]] bool is_answer(const Line& line, const Frame& frame, std::int64_t now) const;

  /// Whether it is too soon to judge some line.
  [[nodiscard]] bool needs_time(std::int64_t now) const;
  /// Returns the ripe lines that are groups, which are as if they had never been heard.
  std::set<const Line*> judge(const Disagree& disagree);
  /// The line that a group's answers are for, or null if that could be any of several streams'.
  [[nodiscard]] Line* line_served_by(const Line& group, std::int64_t now) const;
  /// Notes the addresses that were taken for groups without proof.
  void finish() const;

 private:
  struct Trial {
    std::int64_t heard = 0;
    std::int64_t running = 0;  // The time before each packet that followed on from the last.
    bool is_line = false;      // It has sent a heartbeat with a number, as no group does.
  };

  [[nodiscard]] std::vector<Line*> feeds_beside(const Line& group, std::int64_t now) const;
  [[nodiscard]] std::vector<Line*> feeds_ahead_of(const Line& line) const;
  [[nodiscard]] bool runs_on(const Line& line, std::int64_t until) const;
  [[nodiscard]] bool has_run_on(const Address& address) const;

  std::deque<Line>* lines_;
  std::map<const Line*, Trial> trials_;
  std::set<Address> proven_;
  std::map<Address, FeedInput*> presumed_;
};

}  // namespace tapeline::feeds
