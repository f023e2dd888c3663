#include "engine/run/handovers.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include <fmt/core.h>

#include <tapeline/core/consolidator.hpp>

#include "feeds/io/input/clock.hpp"

namespace tapeline::engine {
namespace {

using feeds::RecordedRun;

struct Part {
  feeds::FeedInput* input;
  RecordedRun* recording;
  const RecordedRun::Span* span;
  bool is_cut;

  [[nodiscard]] std::int64_t ended() const noexcept {
    if (!recording->is_live) {
      return span->reached;
    }
    return recording->ended_at != 0 ? recording->ended_at : feeds::never;
  }
  [[nodiscard]] bool joined_late() const {
    return std::ranges::count(recording->joined_late, span->feed) > 0;
  }
};

/// The parts of one feed that were selected alike, in the order in which they began.
using Feed = std::vector<Part>;

bool are_of_one_day(std::int64_t one, std::int64_t other) noexcept {
  return !Consolidator::is_overnight(std::min(one, other), std::max(one, other));
}

// A hole between two files is found by their numbers. A publisher that dies leaves none, so its
// successor must have been there already, or have caught up.
bool carries_on(const Part& next, const Part& cut) {
  if (next.recording == cut.recording ||
      (!next.recording->is_live && next.span->last < cut.span->last) ||
      (next.span->began > cut.ended() && !are_of_one_day(cut.ended(), next.span->began))) {
    return false;
  }
  if (!cut.recording->is_live && !next.recording->is_live) {
    return !next.is_cut || std::pair(next.span->last, next.span->reached) >
                               std::pair(cut.span->last, cut.span->reached);
  }
  return next.ended() > cut.ended() &&
         (!cut.recording->is_live || next.span->began <= cut.ended() || !next.joined_late());
}

bool fills(const Part& part, const RecordedRun::Loss& loss) {
  const auto overlaps = [&loss](const RecordedRun::Loss& other) {
    return other.feed == loss.feed && other.gap.first <= loss.gap.last &&
           loss.gap.first <= other.gap.last;
  };
  const bool reaches =
      part.recording->is_live
          ? part.ended() > loss.time
          : part.span->last >= loss.gap.last &&
                are_of_one_day(std::clamp(loss.time, part.span->began,
                                          std::max(part.span->began, part.ended())),
                               loss.time);
  return part.span->first <= loss.gap.first && reaches &&
         std::ranges::none_of(part.recording->gaps, overlaps);
}

class Handovers {
 public:
  explicit Handovers(Inputs& inputs) {
    for (OpenInput& input : inputs.all()) {
      for (RecordedRun& recording : input.about().recordings.all()) {
        for (const RecordedRun::Span& span : recording.spans) {
          feed_of(span).push_back({&input.about(), &recording, &span, recording.is_cut()});
          has_a_whole_one_ = has_a_whole_one_ || !recording.is_cut();
        }
      }
    }
    for (Feed& feed : feeds_ | std::views::values) {
      std::ranges::stable_sort(feed, {}, [](const Part& part) { return part.span->began; });
    }
  }

  void forgive_cut(feeds::FeedInput& input, RecordedRun& recording, bool is_empty) {
    const auto is_carried_on = [&](const RecordedRun::Span& span) {
      const Part cut{&input, &recording, &span, true};
      return std::ranges::any_of(feed_of(span),
                                 [&cut](const Part& next) { return carries_on(next, cut); });
    };
    // A handler may be killed before it has heard any feed.
    if (recording.is_cut() && recording.spans.empty()
            ? is_empty && has_a_whole_one_
            : recording.is_cut() && std::ranges::all_of(recording.spans, is_carried_on)) {
      recording.cut = {};
      input.findings.note("it stops with no end, and another recording carries its feeds on.");
    }
  }

  void forgive_gaps(feeds::FeedInput& input) {
    std::map<std::string_view, bool> is_filled;
    for (const RecordedRun& recording : input.recordings.all()) {
      for (const RecordedRun::Loss& loss : recording.gaps) {
        const auto span = std::ranges::find(recording.spans, loss.feed, &RecordedRun::Span::feed);
        bool& all = is_filled.try_emplace(loss.feed, true).first->second;
        all = all && span != recording.spans.end() &&
              std::ranges::any_of(feed_of(*span),
                                  [&loss](const Part& part) { return fills(part, loss); });
      }
    }
    for (const auto& [feed, all] : is_filled) {
      if (all) {
        input.relayed.make_good(feed);
        input.findings.note(fmt::format("another recording fills its gaps in {}.", feed));
      }
    }
  }

  void report_holes(Report& report) const {
    for (const Feed& feed : feeds_ | std::views::values) {
      for (const Part& part : feed) {
        if (const std::optional<std::uint64_t> before = reach_before(feed, part);
            before && *before + 1 < part.span->first) {
          report.missing += part.span->first - *before - 1;
          part.input->findings.loss(fmt::format(
              "messages {} to {} of {} lie between it and an earlier recording. Add the one that "
              "has them, or pass <<allow-loss>>. A handler that is started with <<resume>> leaves "
              "no such hole unrecovered.",
              *before + 1, part.span->first - 1, part.span->feed));
        }
      }
    }
  }

 private:
  Feed& feed_of(const RecordedRun::Span& span) { return feeds_[{span.feed, span.selection}]; }

  /// How far the day's other recordings get, of those that begin below this one. Empty if there is
  /// none, or one of them was live and so does not say.
  static std::optional<std::uint64_t> reach_before(const Feed& feed, const Part& part) {
    std::optional<std::uint64_t> reach;
    for (const Part& other : feed) {
      const bool is_below = other.span->first < part.span->first ||
                            (other.span->first == part.span->first && &other < &part);
      if (!is_below || !are_of_one_day(std::clamp(part.span->began, other.span->began,
                                                  std::max(other.span->began, other.ended())),
                                       part.span->began)) {
        continue;
      }
      if (other.recording->is_live) {
        return std::nullopt;
      }
      reach = std::max(reach.value_or(0), other.span->last);
    }
    return reach;
  }

  std::map<std::pair<std::string_view, std::string_view>, Feed> feeds_;
  bool has_a_whole_one_ = false;
};

}  // namespace

void settle_handovers(Inputs& inputs, Report& report) {
  Handovers handovers(inputs);
  handovers.report_holes(report);
  for (OpenInput& input : inputs.all()) {
    const bool is_empty = report.ports[input.about().number].tally.all() == 0;
    handovers.forgive_gaps(input.about());
    for (RecordedRun& recording : input.about().recordings.all()) {
      handovers.forgive_cut(input.about(), recording,
                            recording.is_live ? !recording.has_records : is_empty);
    }
  }
}

}  // namespace tapeline::engine
