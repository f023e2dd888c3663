#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/quote.hpp>

namespace tapeline::engine {

struct Consolidation {
  NameTable* names = nullptr;  ///< It must outlive the operator.
  Kinds kinds{};
  std::int64_t Trade::* key = &Trade::ts_event;
  /// Earlier quotes make the NBBO, but neither they nor it are passed on.
  std::optional<std::int64_t> from{};
};

/// The counter of the quotes that it has been given.
inline constexpr std::string_view quotes_consolidated = "quotes";
/// That of Consolidator::contested().
inline constexpr std::string_view recordings_contested = "contested";

/// For the output of a merge. It adds the NBBO, or a trade's prevailing quote, and filters the
/// quotes that were wanted only for that. So it may give more records than it takes.
[[nodiscard]] std::unique_ptr<Operator<Trade, Trade>> make_consolidating(
    const Consolidation& setup);

}  // namespace tapeline::engine
