#pragma once

#include <memory>
#include <optional>

#include "engine/inputs/inputs.hpp"
#include "feeds/io/input/input_reader.hpp"
#include "feeds/io/input/trade_schema.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::engine {

/// The trades of a port of files or pipes, whatever their format. The inputs and the schema must
/// outlive the reader.
[[nodiscard]] std::unique_ptr<feeds::InputReader<Trade>> open_trades(
    const Plan& plan, PortInputs inputs, const feeds::TradeSchema& schema);

[[nodiscard]] std::vector<feeds::Capture> captures_of(PortInputs inputs);

/// As open_trades(), for captures.
[[nodiscard]] std::unique_ptr<feeds::CaptureFeed> open_captures(const Plan& plan, PortInputs inputs,
                                                                const feeds::TradeSchema& schema);

/// The time of the first trade of a port, from a second copy. Empty for a pipe, or if it has none.
[[nodiscard]] std::optional<std::int64_t> first_trade_time(const Plan& plan, const Port& port);

}  // namespace tapeline::engine
