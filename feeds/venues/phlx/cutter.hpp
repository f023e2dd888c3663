#pragma once

#include <memory>

#include "feeds/io/input/cutter.hpp"
#include "feeds/io/input/feed_input.hpp"

namespace tapeline::feeds::phlx {

[[nodiscard]] std::unique_ptr<Cutter> make_trade_feed_cutter(const FeedOptions& options);
[[nodiscard]] std::unique_ptr<Cutter> make_topo_cutter(const FeedOptions& options);

}  // namespace tapeline::feeds::phlx
