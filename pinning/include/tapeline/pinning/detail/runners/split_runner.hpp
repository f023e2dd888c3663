#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/detail/operators/region_channels.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/node_inputs.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

/// Feeds the channels of a parallel region, with a `Style` such as RoundRobin picking among them.
template <class T, class Style>
class SplitRunner final : public Runner {
 public:
  SplitRunner(Edge<T>* input_edge, std::vector<Edge<T>*> channel_edges) noexcept
      : input_edge_(input_edge), channel_edges_(std::move(channel_edges)) {}

  void open(const Context& context, Role role) override {
    carries_backlog_ = role.carries_backlog;
    input_.emplace(std::vector{input_edge_});
    channels_.emplace(rings_of(channel_edges_));
    if (carries_backlog_) {
      channels_->declare_backlog(backlog_until_stepped);
    }
    counters_.emplace(context);
  }

  Step step(std::chrono::nanoseconds /*now*/) override {
    const auto declared = carries_backlog_ ? input_->declared_backlog() : no_backlog;
    const std::size_t taken = input_->drain(*this);
    if (taken > 0) {
      counters_->in.set(input_->records_taken());
      counters_->out.set(input_->records_taken());
    }
    if (input_->still_open() == 0) {
      channels_->close();
      return {.work = taken, .done = true};
    }
    const std::size_t skips = channels_->send_skips();
    if (carries_backlog_) {
      channels_->declare_backlog(input_->backlog_after_drain(declared));
    }
    return {.work = taken + skips};
  }

 private:
  friend class NodeInputs<T>;

  std::size_t take_records(std::size_t /*input*/, std::span<const Item<T>> batch) noexcept {
    return style_.dispatch(batch, *channels_);
  }
  bool take_mark(std::size_t /*input*/, Mark mark, std::uint64_t /*ordinal*/) noexcept {
    return channels_->try_mark(mark);
  }
  static bool take_end(std::size_t /*input*/) noexcept { return true; }

  Style style_;
  Edge<T>* input_edge_;
  std::vector<Edge<T>*> channel_edges_;
  std::optional<NodeInputs<T>> input_;
  std::optional<RegionChannels<T>> channels_;
  std::optional<LedgerCounters> counters_;
  bool carries_backlog_ = false;
};

}  // namespace tapeline::detail
