#pragma once

#include <array>
#include <cerrno>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include <unistd.h>

#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/files/descriptor.hpp"

namespace tapeline::feeds {

/// A pipe whose writer stays, so that its reader waits and does not end.
class OpenPipe {
 public:
  OpenPipe() {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
    reader_ = Descriptor(ends[0]);
    writer_ = Descriptor(ends[1]);
  }

  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(reader_.get()); }
  [[nodiscard]] std::unique_ptr<ByteStream> open() const { return open_file(path(), Hold::open); }
  void send(std::string_view bytes) const {
    if (::write(writer_.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
      throw std::system_error(errno, std::generic_category());
    }
  }

 private:
  Descriptor reader_;
  Descriptor writer_;
};

/// What a stream gives before it waits or ends.
inline std::string bytes_at_hand(ByteStream& stream, std::size_t buffer_size = 16) {
  std::string bytes;
  std::string buffer(buffer_size, '\0');
  for (Read got; got.flow == Flow::data;) {
    got = stream.read(buffer);
    bytes.append(buffer, 0, got.size);
  }
  return bytes;
}

}  // namespace tapeline::feeds
