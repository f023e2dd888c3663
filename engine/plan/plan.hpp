#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/engine/job_settings.hpp>
#include <tapeline/feeds/workers.hpp>

#include "engine/duplicates/deduplicating.hpp"
#include "engine/plan/input_spec.hpp"
#include "feeds/wire/replay/packet_sender.hpp"

namespace tapeline::feeds {
class PacketRecorder;
}  // namespace tapeline::feeds

namespace tapeline::engine {

enum class Order : std::uint8_t {
  exact,      ///< The stable sort of the inputs laid end to end.
  streaming,  ///< Windows, holds and the late policy decide.
  stacked,
};

/// The inputs behind one port. Only captures are read several at once.
using Port = std::vector<std::uint32_t>;

/// What a plan is told when its sources go into a graph that a FeedSet's user builds and runs.
struct Embedding {
  NameTable* names = nullptr;                    ///< Shared with the set's other plans.
  std::pmr::memory_resource* reserve = nullptr;  ///< The same, for live decoders.
  std::uint32_t first_input = 0;
  bool sends_marks = true;
  /// If not null, each port leaves out its own copies of trades, and counts them here.
  feeds::DeduplicationCounts* left_out = nullptr;
};

/// What earlier runs of a handler have written today.
struct DayFiles {
  std::vector<std::string> tapes{};
  std::vector<std::string> packets{};
  /// The tapes of the date before, from `evening` on. A night session may have begun in them.
  std::vector<std::string> earlier_tapes{};
  std::int64_t evening = 0;
};

/// How one set of sources is read and merged, once its options have been found to agree.
struct Plan {
  JobSettings job;
  Order order = Order::exact;
  std::optional<std::chrono::nanoseconds> hold{};  ///< The job's, if there is a pipe or a capture.
  std::deque<InputSpec> inputs{};
  std::vector<Diagnostic> notes{};  ///< About flags that have no effect.
  bool has_expressions = false;
  bool is_live = false;  ///< Some input is a socket, shared memory or a broker.
  /// Its merge has a hold and a max_ahead by default: it is live, or replays captures.
  bool keeps_time = false;
  std::optional<feeds::SendOptions> send{};
  /// If not, the streams of captures cannot each have a port, and share their source's.
  bool has_one_merge = true;
  bool is_a_series = false;  ///< Its inputs are the numbered files of one tape, in order.
  std::optional<Embedding> embedding{};
  std::optional<DayFiles> recordings{};  ///< If it resumes.
  /// Whoever runs the plan may set them, to have its inputs read ahead and decoded side by side.
  feeds::Workers* workers = nullptr;
  feeds::PacketRecorder* recorder = nullptr;  ///< Of its udp:// inputs' packets, if they have one.

  /// Until complete_plan(), only what the settings say.
  std::optional<Records> records{};
  std::vector<Port> ports{};
  bool has_feeds = false;          ///< Some input is in an exchange's format.
  bool has_receive_times = false;  ///< All are captures or sockets.

  void note(Diagnostic sentence);
  [[nodiscard]] Idle idle() const noexcept {
    return job.idle.value_or(is_live ? Idle::spin : Idle::backoff);
  }
  [[nodiscard]] bool has_hold() const noexcept {
    return job.max_hold || (keeps_time && !job.hold_is_off);
  }
  /// Whether it runs in real time, and so can be stopped with its outputs whole.
  [[nodiscard]] bool drains() const noexcept { return is_live || job.replay; }
  /// Whether some live input cannot be asked to wait, as a broker can.
  [[nodiscard]] bool has_direct_feeds() const noexcept;
  /// Whether some input can be read only once, as a live one can.
  [[nodiscard]] bool has_pipes() const noexcept;
  [[nodiscard]] bool keeps_copies() const noexcept {
    return job.keep_duplicates || job.stack || is_a_series;
  }
  /// Calls open(0) to open(count - 1): side by side for many files, and otherwise in turn.
  void for_each_opening(std::size_t count, const std::function<void(std::size_t)>& open) const;
  [[nodiscard]] std::vector<std::string> input_names() const;
  /// Of each port.
  [[nodiscard]] std::vector<std::uint32_t> first_inputs() const;
  /// In bytes. Empty if any of them is a pipe.
  [[nodiscard]] std::optional<std::uint64_t> size_of(const Port& port) const;
  [[nodiscard]] bool can_read_twice(const Port& port) const { return size_of(port).has_value(); }
  /// An exact order is also right within each group.
  [[nodiscard]] bool grouped() const noexcept {
    return order == Order::streaming && !job.group_by.empty();
  }
};

/// Throws UsageError, CpuError or feeds::FeedError. It opens nothing.
[[nodiscard]] Plan plan_of(const JobSettings& job, feeds::Workers* workers = nullptr);

}  // namespace tapeline::engine
