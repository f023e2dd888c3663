#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline::feeds {

inline constexpr std::string_view zstd_magic = "\x28\xb5\x2f\xfd";

/// True if `head`, as far as it goes, begins a zstd frame or a skippable one.
[[nodiscard]] bool may_be_zstd(std::string_view head) noexcept;

/// Decompresses every frame of `compressed`, and verifies the checksum of each that has one.
/// It holds as much of a frame as its window, which may be up to 2 GiB, and nothing after the end.
[[nodiscard]] std::unique_ptr<ByteStream> zstd_stream(std::unique_ptr<ByteStream> compressed,
                                                      std::string name, std::size_t buffer_size);

}  // namespace tapeline::feeds
