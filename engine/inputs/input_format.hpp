#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/file_format.hpp"

namespace tapeline::feeds {

struct InputFormat {
  enum class Kind : std::uint8_t { table, capture, file, live };

  Kind kind = Kind::table;
  const FileFormat* file = nullptr;  ///< For a file.
};

/// What an input is, by its first decompressed bytes and never by its name. Empty if more are
/// needed. `ended` if there are no more. Throws FeedError if its feed= cannot be right.
[[nodiscard]] std::optional<InputFormat> recognise(const FeedInput& input, std::string_view head,
                                                   bool ended);

}  // namespace tapeline::feeds
