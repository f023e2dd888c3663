#include "feeds/wire/lines/channel.hpp"

#include <utility>

namespace tapeline::feeds {

Channel::Channel(std::size_t most_gaps, bool is_live) : most_gaps_(most_gaps) {
  gaps_.reserve(is_live ? most_gaps : 0);
}

void Channel::open(const Transport& transport, const LineArbiter::Options& options) {
  arbiter_.emplace(transport, options, static_cast<ArbiterListener&>(*this));
}

void Channel::on_late_join(std::uint64_t first) {
  if (resumed_after_ && first > *resumed_after_ + 1) {
    on_gap(0, {*resumed_after_ + 1, first - 1}, {});
  }
  late_join_ = first;
  on_loss({.first = first, .kind = StatusKind::late_join}, nullptr);
}

// A heartbeat may reveal the start of a gap, and a later packet the rest.
void Channel::on_gap(std::uint64_t epoch, const Gap& whole, const Arrival& revealed_by) {
  const Gap gap{std::max(whole.first, resumed_after_ ? *resumed_after_ + 1 : 0), whole.last};
  if (gap.first > gap.last) {
    on_recorded_gap();
    return;
  }
  missing_ += gap.last - gap.first + 1;
  const bool goes_on =
      std::exchange(after_last_gap_, {epoch, gap.last + 1}) == Position{epoch, gap.first};
  if (goes_on && gap_count_ == gaps_.size()) {
    gaps_.back().last = gap.last;
  } else if (!goes_on) {
    if (gap_count_ < revealers_.size()) {
      revealers_[gap_count_] = revealed_by;
    }
    if (++gap_count_ <= most_gaps_) {
      gaps_.push_back(gap);
    }
  }
  on_loss({.first = gap.first, .last = gap.last, .kind = StatusKind::gap}, &revealed_by);
}

void Channel::add_counts(std::size_t line, LineReport& report) const noexcept {
  if (arbiter_) {
    report.won += arbiter_->counts(line).won;
    report.duplicates += arbiter_->counts(line).duplicates;
  }
}

StreamReport Channel::report_of(std::vector<LineReport> lines) const {
  const LineArbiter::Counts counts = arbiter_ ? arbiter_->counts() : LineArbiter::Counts();
  StreamReport report{.lines = std::move(lines),
                      .messages = counts.messages,
                      .missing = missing_,
                      .too_late = counts.too_late,
                      .restarts = counts.restarts,
                      .late_join = late_join(),
                      .gap_count = gap_count_,
                      .gaps = gaps_};
  for (const LineReport& line : report.lines) {
    report.duplicates += line.duplicates;
  }
  return report;
}

}  // namespace tapeline::feeds
