#pragma once

#include <filesystem>
#include <memory>

#include <tapeline/core/busts.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline::engine {

/// Holds a whole stream back in a temporary file, settles `busts` from it, and then passes every
/// record on as it came. Marks are not passed on.
[[nodiscard]] std::unique_ptr<Operator<Trade, Trade>> make_hindsight(
    std::shared_ptr<Busts> busts, std::filesystem::path directory);

}  // namespace tapeline::engine
