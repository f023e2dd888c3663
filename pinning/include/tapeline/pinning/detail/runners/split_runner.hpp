#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/detail/operators/dispatcher.hpp>
#include <tapeline/core/detail/operators/region_channels.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/node_inputs.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

/// Feeds the channels of a parallel region. Its inputs share one numbering, in order of arrival.
template <class T>
class SplitRunner final : public AnySplit {
 public:
  /// There is a dispatcher for each input, and the channels' edges are input by input.
  SplitRunner(std::vector<Edge<T>*> input_edges, std::vector<Dispatcher<T>> dispatchers,
              std::vector<Edge<T>*> channel_edges) noexcept
      : input_edges_(std::move(input_edges)),
        dispatchers_(std::move(dispatchers)),
        channel_edges_(std::move(channel_edges)) {}

  void open(const Context& context, Role role) override {
    carries_backlog_ = role.carries_backlog;
    inputs_.connect(rings_to_read(input_edges_));
    errors_ = channel_edges_.front()->open_error_port();
    counters_.emplace(context);
    copies_ = &context.counter("copies");
    reconnect();
  }

  Step step(std::chrono::nanoseconds /*now*/) override {
    if (paused()) [[unlikely]] {
      channels_->pause();
      if (carries_backlog_) {
        doubt_backlog();
      }
      return {.work = channels_->send_skips()};
    }
    const auto declared = carries_backlog_ ? inputs_.declared_backlog() : no_backlog;
    const std::size_t taken = inputs_.drain(*this);
    if (taken > 0) {
      counters_->in.set(inputs_.records_taken());
      counters_->out.set(inputs_.records_taken() - counters_->rejected.value());
    }
    if (inputs_.still_open() == 0) {
      close();
      return {.work = taken, .done = true};
    }
    const std::size_t skips = channels_->send_skips();
    if (carries_backlog_) {
      channels_->declare_backlog(inputs_.backlog_after_drain(declared));
    }
    return {.work = taken + skips};
  }

  void doubt_backlog() noexcept override { channels_->declare_backlog(backlog_until_stepped); }

  void reconnect() override {
    channels_.emplace(rings_to_write(channel_edges_), dispatchers_.size());
    resume();
  }

  [[nodiscard]] std::size_t channel_of(std::size_t lane, const void* record) override {
    return dispatchers_[lane].channel_of(*static_cast<const T*>(record), channels_->width());
  }

 private:
  friend class NodeInputs<T>;

  std::size_t take_records(std::size_t input, std::span<const Item<T>> batch) {
    auto lane = channels_->lane(input);
    const std::size_t sent = dispatchers_[input].dispatch(
        batch, lane, [this](const T& record, std::string_view why) { return reject(record, why); });
    if (dispatchers_[input].broadcasts()) {
      copies_->add(sent * (lane.width() - 1));
    }
    return sent;
  }
  bool take_control(std::size_t input, const Item<T>& record) noexcept {
    return channels_->lane(input).try_broadcast(record.value);
  }

  bool take_mark(std::size_t input, Mark mark, std::uint64_t /*ordinal*/) noexcept {
    return channels_->lane(input).try_mark(mark);
  }
  // The channels stay open until every input has ended, so that a region can always be resized
  // whole.
  static bool take_end(std::size_t /*input*/) noexcept { return true; }

  [[gnu::cold]] bool reject(const T& record, std::string_view reason) {
    if (!errors_) {
      RecordTraits<T>::discard(record);
    } else if (errors_->has_room()) {
      port_of_type<T>(*errors_).push(record, reason, 0);
    } else {
      return false;
    }
    counters_->rejected.add();
    return true;
  }

  void close() noexcept {
    channels_->close();
    if (errors_) {
      errors_->close();
    }
    set_ended();
  }

  std::vector<Edge<T>*> input_edges_;
  std::vector<Dispatcher<T>> dispatchers_;
  std::vector<Edge<T>*> channel_edges_;
  NodeInputs<T> inputs_;
  std::optional<RegionChannels<T>> channels_;
  std::unique_ptr<AnyErrorPort> errors_;
  std::optional<LedgerCounters> counters_;
  Counter* copies_ = nullptr;
  bool carries_backlog_ = false;
};

}  // namespace tapeline::detail
