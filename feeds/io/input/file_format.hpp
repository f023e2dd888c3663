#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "feeds/io/input/binary_feed.hpp"

namespace tapeline::feeds {

/// What the first bytes of an input say about one format.
enum class Likeness : std::uint8_t { no, needs_more, yes };

/// For a format that begins with fixed bytes.
[[nodiscard]] constexpr Likeness likeness_to(std::string_view magic,
                                             std::string_view head) noexcept {
  if (head.starts_with(magic)) {
    return Likeness::yes;
  }
  return magic.starts_with(head) ? Likeness::needs_more : Likeness::no;
}

/// A binary file of trades that is not a capture.
struct FileFormat {
  /// No format needs more than this to make up its mind.
  static constexpr std::size_t longest_head = 512;

  std::string_view feed;         ///< Its word for feed=.
  std::string_view description;  ///< Such as "ITCH 5.0 day file".
  /// `ended` if `head` is the whole input. Text must get its `no` within a few bytes, since a pipe
  /// may send no more for hours.
  Likeness (*recognise)(std::string_view head, bool ended);
  std::unique_ptr<InputReader<Trade>> (*open)(const FileSetup& setup);
};

}  // namespace tapeline::feeds
