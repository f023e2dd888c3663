#pragma once

#include <memory>
#include <span>

#include "feeds/io/files/byte_sink.hpp"

namespace tapeline::feeds {

/// Makes one compressed stream, with a checksum.
class Encoder {
 public:
  Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  virtual ~Encoder() = default;

  /// Takes all of `piece`, and writes what is ready. The last piece ends the stream.
  virtual void encode(std::span<char> piece, bool is_last, ByteSink& sink) = 0;
};

[[nodiscard]] std::unique_ptr<Encoder> gzip_encoder();
[[nodiscard]] std::unique_ptr<Encoder> zstd_encoder();

}  // namespace tapeline::feeds
