#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline::feeds {

inline constexpr std::string_view gzip_magic = "\x1f\x8b";

/// Inflates every gzip member of `compressed`, and verifies each one's checksum and length.
[[nodiscard]] std::unique_ptr<ByteStream> gzip_stream(std::unique_ptr<ByteStream> compressed,
                                                      std::string name, std::size_t buffer_size);

}  // namespace tapeline::feeds
