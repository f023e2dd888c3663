#include "engine/run/handovers.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <tuple>
#include <vector>

#include <fmt/core.h>

#include <tapeline/core/consolidator.hpp>

#include "feeds/io/input/clock.hpp"

namespace tapeline::engine {
namespace {

using feeds::RecordedRun;

/// One span of one recording.
struct Part {
  feeds::FeedInput* input;
  const RecordedRun* run;
  const RecordedRun::Span* span;
  bool is_cut;

  /// Whether the span's last message is known. If not, it has at least those up to that.
  [[nodiscard]] bool is_exact() const noexcept {
    if (run->is_live) {
      return run->ended_at != 0 && (!is_cut || !run->has_records);
    }
    return !is_cut || !run->is_skimmed;
  }
  [[nodiscard]] std::int64_t ended() const noexcept {
    if (!run->is_live) {
      return span->reached;
    }
    return run->ended_at != 0 ? run->ended_at : feeds::never;
  }
  /// A publisher that merely lives may be stuck, so only its records show that it had the feed.
  [[nodiscard]] bool was_delivering_at(std::int64_t time) const noexcept {
    return run->is_live && !is_exact() && !span->is_down && run->delivered_at > time;
  }
  [[nodiscard]] bool is_of_the_day_of(std::int64_t time) const noexcept {
    return !Consolidator::is_overnight(time, span->began) &&
           !Consolidator::is_overnight(ended(), time);
  }
};

/// The parts of one session of one feed that were selected alike.
using Session = std::vector<Part>;

bool carries_on(const Part& next, const Part& cut) {
  if (next.run == cut.run || !next.is_of_the_day_of(cut.ended())) {
    return false;
  }
  // A hole between these two is found by their numbers.
  if (cut.is_exact() && next.is_exact()) {
    return std::pair(next.span->last, next.span->reached) >
           std::pair(cut.span->last, cut.span->reached);
  }
  const bool is_joined =
      cut.is_exact() || next.span->first <= cut.span->last + 1 ||
      (next.span->name.is_resumed && (next.input == cut.input || !cut.run->is_live)) ||
      next.span->began <= cut.run->delivered_at;
  return is_joined && next.ended() > cut.ended() && (next.is_exact() || !next.span->is_down);
}

bool is_filled(const RecordedRun::Loss& loss, const feeds::FeedInput& input,
               const Session& session) {
  for (std::uint64_t next = loss.gap.first; next <= loss.gap.last;) {
    const auto last_of = [&loss](const Part& part) {
      return part.was_delivering_at(loss.time) ? loss.gap.last
                                               : std::min(part.span->last, loss.gap.last);
    };
    const auto filler = std::ranges::find_if(session, [&](const Part& part) {
      const auto overlaps = [&](const RecordedRun::Loss& other) {
        return other.feed == loss.feed && other.gap.first <= last_of(part) &&
               next <= other.gap.last;
      };
      return part.input != &input && part.span->first <= next && next <= last_of(part) &&
             part.is_of_the_day_of(loss.time) && std::ranges::none_of(part.run->gaps, overlaps);
    });
    if (filler == session.end()) {
      return false;
    }
    if (last_of(*filler) == loss.gap.last) {
      break;
    }
    next = last_of(*filler) + 1;
  }
  return loss.gap.first <= loss.gap.last;
}

/// The last message of the parts that begin below this one, if it is known and they leave a hole.
std::optional<std::uint64_t> reach_before(const Session& session, const Part& part) {
  std::optional<std::uint64_t> reach;
  std::int64_t known_until = 0;
  std::int64_t unknown_until = 0;
  for (const Part& other : session) {
    if (other.span->first < part.span->first && other.is_of_the_day_of(part.span->began)) {
      reach = std::max(reach.value_or(0), other.span->last);
      if (other.is_exact()) {
        known_until = std::max(known_until, other.ended());
      } else if (other.is_cut || other.was_delivering_at(part.span->began)) {
        unknown_until = std::max(unknown_until, other.ended());
      }
    }
  }
  // If the latest was cut at an unknown place, its missing end is the loss.
  return reach && *reach + 1 < part.span->first && unknown_until < known_until ? reach
                                                                               : std::nullopt;
}

class Handovers {
 public:
  explicit Handovers(Inputs& inputs) {
    std::vector<Part> parts;
    for (OpenInput& input : inputs.all()) {
      for (const RecordedRun& run : input.about().recordings.all()) {
        for (const RecordedRun::Span& span : run.spans) {
          parts.push_back({&input.about(), &run, &span, run.is_cut()});
          has_a_whole_one_ = has_a_whole_one_ || !run.is_cut();
        }
      }
    }
    std::ranges::stable_sort(parts, {}, [](const Part& part) { return part.span->began; });
    std::map<std::pair<std::string_view, std::string_view>, Session*> latest;
    for (const Part& part : parts) {
      const RecordedRun::Span& span = *part.span;
      Session*& before = latest[{span.feed, span.name.selection}];
      if (before == nullptr || !span.name.session.empty() || !could_follow(part, before->back())) {
        before = span.name.session.empty()
                     ? &unnamed_.emplace_back()
                     : &named_[{span.feed, span.name.selection, span.name.session}];
      }
      before->push_back(part);
      session_of_[&span] = before;
    }
  }

  void forgive_cut(feeds::FeedInput& input, RecordedRun& run, bool is_empty) {
    const auto is_carried_on = [&](const RecordedRun::Span& span) {
      const Part cut{&input, &run, &span, true};
      const bool is_last = &span == &*std::ranges::find(run.spans | std::views::reverse, span.feed,
                                                        &RecordedRun::Span::feed);
      return !is_last || span.name.has_closed ||
             std::ranges::any_of(*session_of_.at(&span),
                                 [&cut](const Part& next) { return carries_on(next, cut); });
    };
    // A handler may be killed before it has heard any feed.
    if (run.is_cut() && has_a_whole_one_ && (is_empty || !run.spans.empty()) &&
        std::ranges::all_of(run.spans, is_carried_on)) {
      run.cut = {};
      input.findings.note("it stops with no end, and another recording carries its feeds on.");
    }
  }

  void forgive_gaps(feeds::FeedInput& input) {
    std::map<std::string_view, bool> are_filled;
    for (const RecordedRun& run : input.recordings.all()) {
      for (const RecordedRun::Loss& loss : run.gaps) {
        // A gap does not name its session, so it must be filled in each that it could be of.
        auto spans = run.spans | std::views::filter([&](const RecordedRun::Span& span) {
                       return span.feed == loss.feed && span.first <= loss.gap.first;
                     });
        bool& all = are_filled.try_emplace(loss.feed, true).first->second;
        all = all && !spans.empty() && std::ranges::all_of(spans, [&](const auto& span) {
                return is_filled(loss, input, *session_of_.at(&span));
              });
      }
    }
    for (const auto& [feed, all] : are_filled) {
      if (all) {
        input.relayed.make_good(feed);
        input.findings.note(fmt::format("another recording fills its gaps in {}.", feed));
      }
    }
  }

  void report_holes(feeds::FeedInput& input, Report& report) const {
    for (const RecordedRun& run : input.recordings.all()) {
      for (const RecordedRun::Span& span : run.spans) {
        if (const auto reach = reach_before(*session_of_.at(&span), {&input, &run, &span, false})) {
          report.missing += span.first - *reach - 1;
          input.findings.loss(fmt::format(
              "messages {} to {} of {} lie between it and an earlier recording. Add the one that "
              "has them, or pass <<allow-loss>>. A handler that is started with <<resume>> "
              "recovers such messages.",
              *reach + 1, span.first - 1, span.feed));
        }
      }
    }
  }

 private:
  /// A run that joins an unnamed session late is taken to be in the last one that was seen, unless
  /// the numbers have gone back.
  static bool could_follow(const Part& part, const Part& before) noexcept {
    return before.is_of_the_day_of(part.span->began) &&
           (part.span->first == 1 || part.span->first > before.span->last ||
            before.ended() >= part.span->began);
  }

  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Session> named_;
  std::deque<Session> unnamed_;
  std::map<const RecordedRun::Span*, const Session*> session_of_;
  bool has_a_whole_one_ = false;
};

}  // namespace

void settle_handovers(Inputs& inputs, Report& report) {
  Handovers handovers(inputs);
  for (OpenInput& input : inputs.all()) {
    const bool is_empty = report.ports[input.about().number].tally.all() == 0;
    handovers.report_holes(input.about(), report);
    handovers.forgive_gaps(input.about());
    for (RecordedRun& run : input.about().recordings.all()) {
      handovers.forgive_cut(input.about(), run, run.is_live ? !run.has_records : is_empty);
    }
  }
}

}  // namespace tapeline::engine
