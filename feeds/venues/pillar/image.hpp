#pragma once

#include <memory>

#include "feeds/io/input/served_stream.hpp"

namespace tapeline::feeds::pillar {

[[nodiscard]] std::unique_ptr<MarketImage> make_image();

}  // namespace tapeline::feeds::pillar
