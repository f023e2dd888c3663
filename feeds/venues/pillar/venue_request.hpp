#pragma once

#include <optional>
#include <string>

#include "feeds/io/input/feed_input.hpp"

namespace tapeline::feeds {

/// A sentence that asks for `venue=`, if the input has a symbol file for a late start on NYSE and
/// that file would leave the venue empty. Throws FeedError if the file cannot be used.
[[nodiscard]] std::optional<std::string> request_for_venue(const FeedOptions& options);

}  // namespace tapeline::feeds
