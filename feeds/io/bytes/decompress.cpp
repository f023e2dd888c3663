// Picks a decompressor by an input's first bytes.

#include <string_view>
#include <utility>

#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/bytes/gzip_stream.hpp"
#include "feeds/io/bytes/sniffed_stream.hpp"
#include "feeds/io/bytes/zstd_stream.hpp"

namespace tapeline::feeds {
namespace {

bool may_be_gzip(std::string_view head) {
  return gzip_magic.starts_with(head.substr(0, gzip_magic.size()));
}

/// Databento's old format begins with a frame that zstd would skip, and with it all that says what
/// the file is.
constexpr std::string_view dbz_frame = "\x50\x2a\x4d\x18";
constexpr std::string_view dbz_magic = "DBZ";
constexpr std::size_t dbz_magic_at = 8;

class Decompressed final : public SniffedStream {
 public:
  Decompressed(std::unique_ptr<ByteStream> stream, std::string name, std::size_t buffer_size)
      : SniffedStream(std::move(stream)), name_(std::move(name)), buffer_size_(buffer_size) {}

 private:
  [[nodiscard]] bool is_enough(std::string_view head) const override {
    return (head.size() >= gzip_magic.size() || !may_be_gzip(head)) &&
           (head.size() >= zstd_magic.size() || !may_be_zstd(head)) &&
           (head.size() >= dbz_magic_at + dbz_magic.size() || !head.starts_with(dbz_frame));
  }

  // An input that ends inside a magic number was cut off, unless what there is of it is text.
  std::unique_ptr<ByteStream> decoder_for(std::string_view head,
                                          std::unique_ptr<ByteStream> stream) override {
    if (!head.empty() && may_be_gzip(head)) {
      return gzip_stream(std::move(stream), name_, buffer_size_);
    }
    if (head.starts_with(dbz_frame) && head.find(dbz_magic, dbz_magic_at) == dbz_magic_at) {
      return stream;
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
