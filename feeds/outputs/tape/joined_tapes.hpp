#pragma once

#include "feeds/io/bytes/byte_window.hpp"
#include "feeds/io/input/feed_input.hpp"

namespace tapeline::feeds {

/// Reads a tape file through, and says whether it is several tapes that were joined with `cat`.
[[nodiscard]] bool holds_joined_tapes(FeedInput& input, ByteWindow& bytes);

}  // namespace tapeline::feeds
