#pragma once

#include <memory>

#include "feeds/io/input/cutter.hpp"
#include "feeds/io/input/feed_input.hpp"

namespace tapeline::feeds::cboe {

[[nodiscard]] std::unique_ptr<Cutter> make_cutter(const FeedOptions& options);

}  // namespace tapeline::feeds::cboe
