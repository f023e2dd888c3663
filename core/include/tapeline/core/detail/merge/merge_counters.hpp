#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/selection_counts.hpp>
#include <tapeline/core/histogram.hpp>
#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline::detail {

/// Copies a merge's counts to the registry, where other threads can read them.
class MergeCounters {
 public:
  MergeCounters(const Context& context, const MergeOptions& options);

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
      if constexpr (requires { engine.learned_hold(0); }) {
        if (const auto hold = engine.learned_hold(static_cast<std::uint32_t>(next_port_))) {
          ports_[next_port_].learned_hold->set(static_cast<std::uint64_t>(hold->count()));
        }
      }
    }
    if (done && waits_) {
      p99_held_->set(static_cast<std::uint64_t>(waits_->quantile(0.99)));
    }
  }

  /// Under a hold, for a record that leaves so long after it was received.
  void count_wait(std::chrono::nanoseconds length) noexcept {
    total_wait_ += static_cast<std::uint64_t>(std::max<std::int64_t>(length.count(), 0));
    waits_->add(length.count());
  }

 private:
  struct PortCounters {
    Counter* in;
    Counter* late;
    Counter* learned_hold;  // It is signed, and 0 until it is known. Null under a fixed hold.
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
  Counter* p99_held_;
  std::uint64_t total_wait_ = 0;
  std::optional<Histogram> waits_;  // Under a hold.
  std::array<Counter*, selection_count_names.size()> selected_{};
  std::vector<PortCounters> ports_;
  std::size_t next_port_ = 0;
};

}  // namespace tapeline::detail
