#pragma once

#include <memory>

#include "feeds/io/input/served_stream.hpp"

namespace tapeline::feeds::itch {

[[nodiscard]] std::unique_ptr<MarketImage> make_image();
/// It also keeps an order that replaced one which was never seen, as an add with a space for its
/// side. Executions need its price, but no snapshot could hold it.
[[nodiscard]] std::unique_ptr<MarketImage> make_image_for_cuts();

}  // namespace tapeline::feeds::itch
