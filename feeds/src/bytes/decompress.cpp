// Picks a decompressor by an input's first bytes.

#include <string_view>
#include <utility>

#include <tapeline/feeds/detail/bytes/byte_stream.hpp>

#include "bytes/gzip_stream.hpp"
#include "bytes/sniffed_stream.hpp"
#include "bytes/zstd_stream.hpp"

namespace tapeline::feeds {
namespace {

bool may_be_gzip(std::string_view head) {
  return gzip_magic.starts_with(head.substr(0, gzip_magic.size()));
}

class Decompressed final : public SniffedStream {
 public:
  Decompressed(std::unique_ptr<ByteStream> stream, std::string name, std::size_t buffer_size)
      : SniffedStream(std::move(stream)), name_(std::move(name)), buffer_size_(buffer_size) {}

 private:
  [[nodiscard]] bool is_enough(std::string_view head) const override {
    return (head.size() >= gzip_magic.size() || !may_be_gzip(head)) &&
           (head.size() >= zstd_magic.size() || !may_be_zstd(head));
  }

  // An input that ends inside a magic number was cut off, unless what there is of it is text.
  std::unique_ptr<ByteStream> decoder_for(std::string_view head,
                                          std::unique_ptr<ByteStream> stream) override {
    if (!head.empty() && may_be_gzip(head)) {
      return gzip_stream(std::move(stream), name_, buffer_size_);
    }
    const std::size_t telling_size = head.starts_with(zstd_magic.front()) ? 2 : zstd_magic.size();
    if (head.size() >= telling_size && may_be_zstd(head)) {
      return zstd_stream(std::move(stream), name_, buffer_size_);
    }
    return stream;
  }

  std::string name_;
  std::size_t buffer_size_;
};

}  // namespace

std::unique_ptr<ByteStream> decompressed(std::unique_ptr<ByteStream> stream, std::string name,
                                         std::size_t buffer_size) {
  return std::make_unique<Decompressed>(std::move(stream), std::move(name), buffer_size);
}

}  // namespace tapeline::feeds
