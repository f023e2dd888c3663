#pragma once

#include <memory>
#include <optional>

#include "engine/inputs/inputs.hpp"
#include "feeds/io/input/input_reader.hpp"
#include "feeds/io/input/trade_schema.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::engine {

/// The trades of one port, whatever its format. The inputs and the schema must outlive the reader.
[[nodiscard]] std::unique_ptr<feeds::InputReader<Trade>> open_trades(
    const Plan& plan, PortInputs inputs, const feeds::TradeSchema& schema);

/// The same for udp:// or shm://, and for captures.
[[nodiscard]] std::unique_ptr<feeds::LiveInput> open_live(const Plan& plan, OpenInput& input,
                                                          const feeds::TradeSchema& schema);
[[nodiscard]] std::unique_ptr<feeds::CaptureFeed> open_captures(const Plan& plan, PortInputs inputs,
                                                                const feeds::TradeSchema& schema);

/// Among captures, trades of equal time leave in the order of their streams. All must outlive it.
[[nodiscard]] std::unique_ptr<feeds::Sorter<Trade>> sort_trades(feeds::InputReader<Trade>& reader,
                                                                const feeds::TradeSchema& schema,
                                                                feeds::SortPlan sort_plan,
                                                                feeds::SortSpace& space);

/// The time of the first trade of a port, from a second copy. Empty for a pipe, or if it has none.
[[nodiscard]] std::optional<std::int64_t> first_trade_time(const Plan& plan, const Port& port);

}  // namespace tapeline::engine
