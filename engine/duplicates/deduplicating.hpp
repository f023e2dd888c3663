#pragma once

// Each trade once. Copies of a trade in different streams are paired one to one, and one stays.
// A stream is an input, a channel of a capture, a schema of a DBN file, or one of several tapes
// that were joined. The trades of one stream are never paired with each other.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/trade.hpp>

#include "engine/duplicates/coverage.hpp"
#include "feeds/io/sorter/sorter.hpp"

namespace tapeline::feeds {

class Resumption;

struct DeduplicationOptions {
  enum class Mode : std::uint8_t {
    /// Files in order of ts_event. Each instant is held until it is over, and the most complete
    /// copy stays.
    sorted,
    /// The same for files under the streaming rules, where some trades are late.
    nearly_sorted,
    /// Pipes, and files in another order. The first copy stays, and memory is taken as it is
    /// needed.
    unsorted,
    /// The first copy stays and is not delayed. All memory is taken at the start.
    live,
  };

  Mode mode = Mode::live;
  /// How many trades are remembered, copies included, at 88 bytes each. A power of two. Sorted
  /// trades need it only where a second was inferred, and use a quarter of it at most.
  std::size_t window = std::size_t{1} << 18U;
  /// By input. Inputs with one number here have been paired with each other already, so what is
  /// left of them is one stream. Pairing them again would take look-alikes for copies.
  std::vector<std::optional<std::uint32_t>> paired_in{};
  /// Called at the first consolidated trade. Without it, those give way only to their own copies.
  std::function<Coverage()> find_coverage{};
  /// By input: that accounts for all its direct trades, so none need be remembered for its copy.
  std::vector<bool> is_in_coverage{};
  /// How long a consolidated trade waits for a direct copy that the merge has put after it. With 0
  /// it does not wait, and with the maximum it waits for a later record however long that takes.
  std::chrono::nanoseconds tie_wait = std::chrono::milliseconds(1);
  /// Each stream tells of its end, so a stale book can be left out for a whole copy of it.
  bool knows_ends = false;
  /// Its tail counts as trades that have left, so their copies on the other kind of feed give way.
  const Resumption* resumption = nullptr;
};

struct DeduplicationCounts {
  std::uint64_t duplicates = 0;
  std::uint64_t late = 0;      ///< Those that were left out, and were flagged so.
  std::uint64_t bad_time = 0;  ///< The same.
  std::uint64_t covered = 0;   ///< Consolidated trades that a direct feed displaced.
  std::uint64_t too_old = 0;   ///< Trades that stayed, though their copies may have been forgotten.

  /// For a trade that is left out. `count` is `duplicates` or `covered`.
  void add(const Trade& left_out, std::uint64_t& count) noexcept {
    ++count;
    late += left_out.has(TradeFlag::late) ? 1U : 0U;
    bad_time += left_out.has(TradeFlag::bad_time) ? 1U : 0U;
  }

  friend bool operator==(const DeduplicationCounts&, const DeduplicationCounts&) = default;
  DeduplicationCounts& operator+=(const DeduplicationCounts& other) noexcept;
  /// Those of a node that make_deduplicating() made, or 0s if there is no such node.
  [[nodiscard]] static DeduplicationCounts of(const CounterRegistry& counters,
                                              std::string_view node) noexcept;
};

/// For the output of a merge. What it leaves out is `filtered` in its ledger. The table must
/// outlive it.
[[nodiscard]] std::unique_ptr<Operator<Trade, Trade>> make_deduplicating(
    const NameTable& names, DeduplicationOptions options);

/// The same for one sorted input that may hold several streams. It keeps `counts` up to date.
[[nodiscard]] std::unique_ptr<Sorter<Trade>> without_duplicates(
    std::unique_ptr<Sorter<Trade>> sorter, const NameTable& names, DeduplicationCounts& counts);

}  // namespace tapeline::feeds
