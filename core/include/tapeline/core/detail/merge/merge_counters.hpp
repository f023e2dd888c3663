#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/selection_counts.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline::detail {

/// Copies a merge's counts to the registry, where other threads can read them.
class MergeCounters {
 public:
  MergeCounters(const Context& context, std::size_t ports);

  /// Each call refreshes the totals and one port, so that its cost does not grow with the ports.
  /// `controls` is how many control records have left, which the engine counts like any other.
  template <class Engine>
  void publish(const Engine& engine, std::uint64_t controls, bool done) noexcept {
    const auto& ports = engine.ports();
    publish_totals(ports.stats(), controls);
    const std::optional<std::size_t> awaited = engine.waiting_on();
    waiting_on_->set(awaited ? *awaited + 1 : 0);
    if constexpr (requires { engine.selection_counts(); }) {
      publish_selection(engine.selection_counts(), engine.polls_cut_short());
    }
    for (std::size_t left = done ? ports_.size() : 1; left != 0; --left) {
      next_port_ = next_port_ + 1 == ports_.size() ? 0 : next_port_ + 1;
      ports_[next_port_].in->set(ports[next_port_].stats.in);
      ports_[next_port_].late->set(ports[next_port_].stats.late);
    }
  }

  /// For a record that leaves this many nanoseconds after it was received.
  void count_wait(std::uint64_t length) noexcept {
    held_->add(length);
    longest_held_->set(std::max(longest_held_->value(), length));
  }

 private:
  struct PortCounters {
    Counter* in;
    Counter* late;
  };

  void publish_totals(const MergeStats& stats, std::uint64_t controls) noexcept;
  void publish_selection(const SelectionCounts& counts, std::uint64_t polls_cut_short) noexcept;

  Counter* in_;
  Counter* late_;
  Counter* bad_time_;
  Counter* forced_;
  Counter* polls_cut_short_;
  Counter* waiting_on_;  // A port, from 1.
  Counter* held_;
  Counter* longest_held_;
  std::array<Counter*, selection_count_names.size()> selected_{};
  std::vector<PortCounters> ports_;
  std::size_t next_port_ = 0;
};

}  // namespace tapeline::detail
