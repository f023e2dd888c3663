#include <string>

#include <tapeline/core/detail/merge/merge_counters.hpp>

namespace tapeline::detail {

MergeCounters::MergeCounters(const Context& context, const MergeOptions& options)
    : in_(&context.counter("in")),
      late_(&context.counter("late")),
      bad_time_(&context.counter("bad_time")),
      forced_(&context.counter("forced")),
      polls_cut_short_(&context.counter("polls_cut_short")),
      waiting_on_(&context.counter("waiting_on")),
      held_(&context.counter("held_ns")),
      longest_held_(&context.counter("longest_held_ns")),
      p99_held_(&context.counter("p99_held_ns")) {
  if (options.max_hold) {
    waits_.emplace();
  }
  for (std::size_t path = 0; path < selected_.size(); ++path) {
    selected_[path] = &context.counter("selected." + std::string(selection_count_names[path]));
  }
  ports_.reserve(options.ports);
  for (std::size_t port = 0; port < options.ports; ++port) {
    const std::string prefix = "port." + std::to_string(port);
    ports_.push_back(
        {&context.counter(prefix + ".in"), &context.counter(prefix + ".late"),
         options.late_target ? &context.counter(prefix + ".learned_hold_ns") : nullptr});
  }
}

void MergeCounters::publish_totals(const MergeStats& stats, std::uint64_t controls) noexcept {
  in_->set(stats.in - controls);
  late_->set(stats.late);
  bad_time_->set(stats.bad_time);
  forced_->set(stats.forced);
  held_->set(total_wait_);
  longest_held_->set(waits_ ? static_cast<std::uint64_t>(waits_->greatest()) : 0);
}

void MergeCounters::publish_selection(const SelectionCounts& counts,
                                      std::uint64_t polls_cut_short) noexcept {
  polls_cut_short_->set(polls_cut_short);
  for (std::size_t path = 0; path < selected_.size(); ++path) {
    selected_[path]->set(counts[path]);
  }
}

}  // namespace tapeline::detail
