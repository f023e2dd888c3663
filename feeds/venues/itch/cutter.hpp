#pragma once

#include <memory>

#include "feeds/io/input/cutter.hpp"
#include "feeds/venues/itch/day.hpp"

namespace tapeline::feeds::itch {

/// For one session's messages, from their types on. Those that it makes have the lengths of 5.0.
[[nodiscard]] std::unique_ptr<Cutter> make_cutter(Version version);
/// For a whole stream of 5.2 or Plus.
[[nodiscard]] std::unique_ptr<Cutter> make_night_cutter(Version version);

}  // namespace tapeline::feeds::itch
