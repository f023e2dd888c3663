#pragma once

#include <memory>
#include <string>

#include <tapeline/feeds/subscriber.hpp>

#include "feeds/io/input/live_input.hpp"

namespace tapeline::feeds {

struct SharedTapeOptions {
  std::string name;
  Subscriber::Start start = Subscriber::Start::oldest;
  bool follows = false;  ///< It goes on with the publisher's next run, and gives each trade once.
  /// The name of the publisher's .tape output, which may have {date} and {n}. It is read first.
  std::string recording{};
};

/// It waits for a publisher of that name, and ends when that one does. Throws FeedError.
[[nodiscard]] std::unique_ptr<LiveInput> open_shared_tape(FeedInput& input,
                                                          const TradeSchema& schema,
                                                          const SharedTapeOptions& options);

}  // namespace tapeline::feeds
