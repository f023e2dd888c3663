#pragma once

#include <span>
#include <string>
#include <string_view>

#include <tapeline/engine/inspect.hpp>

namespace tapeline::cli {

/// Plots of all the streams together and of each, and then `text`, which is the plain report.
[[nodiscard]] std::string inspect_page(std::span<const engine::InspectedInput> inputs,
                                       std::string_view text);

}  // namespace tapeline::cli
