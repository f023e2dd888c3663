#pragma once

// The mergers as nodes of a graph.

#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <tapeline/core/detail/junction.hpp>
#include <tapeline/core/detail/merge/engine.hpp>
#include <tapeline/core/detail/merge/grouped_engine.hpp>
#include <tapeline/core/detail/merge/merge_counters.hpp>
#include <tapeline/core/detail/output_control.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline::detail {

/// `Extra` is what the engine is made from, after its options and rings.
template <class Keys, class Engine, class... Extra>
class KeyedJunction : public Junction<typename Keys::Record> {
 public:
  using T = typename Keys::Record;

  /// Throws std::invalid_argument for bad options.
  explicit KeyedJunction(MergeOptions options, Extra... extra)
      : options_(std::move(options)), extra_(std::move(extra)...) {
    validate<Keys>(options_);
  }

  void open(const Context& context) override { context_ = context; }

  void connect(std::span<Ring<T>* const> inputs) override {
    options_.ports = inputs.size();
    options_.capacity = inputs.empty() ? 1 : inputs.front()->capacity();
    options_.memory = context_.memory;
    validate<Keys>(options_);
    std::apply([&](Extra&... extra) { engine_.emplace(options_, inputs, std::move(extra)...); },
               extra_);
    counters_.emplace(context_, options_);
  }

  Step poll(nanoseconds now, Output<T>& output) override {
    const auto emit = [&](const Item<T>& item, Origin origin) {
      if constexpr (Keys::has_receive_time) {
        if (options_.max_hold && !RecordTraits<T>::is_control(item.value)) {
          counters_->count_wait(saturating_difference(now, Keys::received(item)));
        }
      }
      if (origin.late || origin.bad_time) [[unlikely]] {
        output.emit(flagged(item.value, origin));
      } else {
        output.emit(item.value);
      }
    };
    const auto reject = [&output](const Item<T>& item, Origin origin) {
      output.reject(flagged(item.value, origin), origin.late ? "late" : "bad_time");
    };
    const MergeStats before = engine_->ports().stats();
    Outlet<decltype(emit), decltype(reject)> outlet{emit, reject, output.room()};
    try {
      engine_->poll(now, outlet);
    } catch (MergeError& error) {
      error.set_node(context_.name);
      throw;
    }
    const MergeStats& after = engine_->ports().stats();
    Step step{.work = (after.in - before.in) + (after.out - before.out) +
                      (after.rejected - before.rejected),
              .done = engine_->done()};
    if (!step.done && pass_progress_on(output)) {
      ++step.work;
    }
    if (step.work == 0 && output.room() != 0) {
      // A hold that has expired and still waits, on a backlog, has nothing to wake up for.
      const nanoseconds deadline = engine_->next_deadline();
      step.deadline = deadline > now ? deadline : nanoseconds::max();
    }
    // A trade that is on its way does not wait for the counters.
    if (step.work == 0 || step.done || ++busy_polls_ % 16 == 0) {
      counters_->publish(*engine_, OutputControl::controls(output), step.done);
    }
    return step;
  }

  [[nodiscard]] std::optional<std::size_t> waiting_on() const noexcept override {
    return engine_->waiting_on();
  }

  [[nodiscard]] ChangedPorts* changed_ports() noexcept override {
    if constexpr (is_grouped) {
      return nullptr;
    } else {
      return engine_->changed_ports();
    }
  }

 private:
  static constexpr bool is_grouped = !std::is_same_v<Engine, MergeEngine<Keys>>;

  static T flagged(T record, Origin origin) noexcept {
    RecordTraits<T>::flag(record, origin);
    return record;
  }

  // Only while waiting: as long as records flow, they are the progress.
  bool pass_progress_on([[maybe_unused]] Output<T>& output) {
    if constexpr (!is_grouped && !Keys::Codec::is_text) {
      if (options_.marks && !engine_->is_catching_up() && engine_->waiting_on() &&
          engine_->watermark() > promised_ && output.room() != 0) {
        promised_ = engine_->watermark();
        output.mark({.key = Keys::Codec::flip_for_mark(promised_)});
        return true;
      }
    }
    return false;
  }

  MergeOptions options_;
  std::tuple<Extra...> extra_;
  Context context_;
  std::optional<Engine> engine_;
  std::optional<MergeCounters> counters_;
  std::int64_t promised_ = lowest_int;
  std::uint32_t busy_polls_ = 0;
};

template <class T, auto KeyOf, auto ReceivedOf = nullptr>
using MergeJunction =
    KeyedJunction<RecordKeys<T, KeyOf, ReceivedOf>, MergeEngine<RecordKeys<T, KeyOf, ReceivedOf>>>;

template <class T, auto KeyOf, class GroupOf, auto ReceivedOf = nullptr>
using GroupedMergeJunction =
    KeyedJunction<RecordKeys<T, KeyOf, ReceivedOf>,
                  GroupedEngine<RecordKeys<T, KeyOf, ReceivedOf>, GroupOf>, GroupOf>;

}  // namespace tapeline::detail
