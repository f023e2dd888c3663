#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline::feeds {

/// Gives its bytes in pieces of at most `piece`, with a wait before each, as a slow pipe would.
class Trickle final : public ByteStream {
 public:
  Trickle(std::string bytes, std::size_t piece) : bytes_(std::move(bytes)), piece_(piece) {}

  Read read(std::span<char> buffer) override {
    waited_ = !waited_;
    if (waited_) {
      return {0, Flow::wait};
    }
    const std::size_t size = bytes_.copy(buffer.data(), std::min(buffer.size(), piece_), given_);
    given_ += size;
    return {size, size == 0 ? Flow::end : Flow::data};
  }

 private:
  std::string bytes_;
  std::size_t piece_;
  std::size_t given_ = 0;
  bool waited_ = false;
};

/// All the bytes of a stream that is sure to end.
inline std::string drain(ByteStream& stream, std::size_t buffer_size = 4096) {
  std::string bytes;
  std::string buffer(buffer_size, '\0');
  for (Read got; got.flow != Flow::end;) {
    got = stream.read(buffer);
    bytes.append(buffer, 0, got.size);
  }
  return bytes;
}

}  // namespace tapeline::feeds
