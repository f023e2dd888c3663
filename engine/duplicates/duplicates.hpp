#pragma once

// Where a run needs to pair copies of trades, and what it then has to report.

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <tapeline/engine/report.hpp>

#include "engine/duplicates/deduplicating.hpp"
#include "engine/inputs/inputs.hpp"

namespace tapeline::engine {

/// How the plan's inputs reach one stream of a graph.
struct Upstream {
  /// Those that give it all their trades, through no operator that might leave some out.
  std::vector<std::uint32_t> whole;
  /// Those that reach it in any other way.
  std::vector<std::uint32_t> indirect{};
  /// As in feeds::DeduplicationOptions.
  std::vector<std::optional<std::uint32_t>> paired_in{};
  /// That of the merge which they meet in, if it has one.
  std::optional<std::chrono::nanoseconds> max_hold{};
  const feeds::Resumption* resumption = nullptr;  ///< Null unless the run resumes.
};

/// Null if the job keeps duplicates, or no two of these streams could have the same trade.
/// The plan, the inputs and the table must outlive it.
[[nodiscard]] std::unique_ptr<Operator<Trade, Trade>> make_deduplicating(const Plan& plan,
                                                                         Inputs& inputs,
                                                                         const NameTable& names,
                                                                         Upstream upstream);

/// Whether that operator is given the books of several inputs, and so must be told of their ends.
[[nodiscard]] bool compares_books(const Plan& plan, Inputs& inputs);

/// For consolidated trades that are merged with a direct feed which cannot be read beforehand.
[[nodiscard]] std::vector<Diagnostic> notes_on_coverage(const Plan& plan, Inputs& inputs);

/// Counts the duplicates, which the caller has left out of the ledger, and adds the notes.
void add_duplicates(Report& summary, const feeds::DeduplicationCounts& counts);

}  // namespace tapeline::engine
