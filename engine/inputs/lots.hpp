#pragma once

#include "engine/inputs/inputs.hpp"
#include "feeds/io/input/round_lots.hpp"

namespace tapeline::engine {

/// Reads a table of `symbol` and `lot`. Throws FeedError.
void read_lots(const std::string& path, feeds::RoundLots& lots);

/// Reads the job's table of lots, and the directories with which its files begin. Throws FeedError.
void find_round_lots(const Plan& plan, Inputs& inputs, feeds::RoundLots& lots);

}  // namespace tapeline::engine
