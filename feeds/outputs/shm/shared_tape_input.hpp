#pragma once

#include <memory>
#include <string>

#include <tapeline/feeds/subscriber.hpp>

#include "feeds/io/input/live_input.hpp"

namespace tapeline::feeds {

/// It waits for a publisher of that name, and ends when that one does.
[[nodiscard]] std::unique_ptr<LiveInput> open_shared_tape(FeedInput& input,
                                                          const TradeSchema& schema,
                                                          std::string name,
                                                          Subscriber::Start start);

}  // namespace tapeline::feeds
