// Picks a decompressor by an input's first bytes, which on a pipe may be long in coming.

#include <array>
#include <string_view>
#include <utility>

#include <tapeline/feeds/detail/bytes/byte_stream.hpp>

#include "bytes/gzip_stream.hpp"

namespace tapeline::feeds {
namespace {

/// A stream with the bytes that were taken from its front put back.
class Rewound final : public ByteStream {
 public:
  Rewound(std::string taken, std::unique_ptr<ByteStream> rest)
      : taken_(std::move(taken)), rest_(std::move(rest)) {}

  Read read(std::span<char> buffer) override {
    if (taken_.empty()) {
      return rest_->read(buffer);
    }
    const std::size_t size = taken_.copy(buffer.data(), buffer.size());
    taken_.erase(0, size);
    return {size, Flow::data};
  }
  [[nodiscard]] int descriptor() const noexcept override { return rest_->descriptor(); }

 private:
  std::string taken_;
  std::unique_ptr<ByteStream> rest_;
};

class Decompressed final : public ByteStream {
 public:
  Decompressed(std::unique_ptr<ByteStream> stream, std::string name, std::size_t buffer_size)
      : stream_(std::move(stream)), name_(std::move(name)), buffer_size_(buffer_size) {}

  Read read(std::span<char> buffer) override {
    if (!recognised_ && !recognise()) {
      return {0, Flow::wait};
    }
    return stream_->read(buffer);
  }
  [[nodiscard]] int descriptor() const noexcept override { return stream_->descriptor(); }
  [[nodiscard]] std::optional<std::uint64_t> cut_off_at() const noexcept override {
    return stream_->cut_off_at();
  }
  [[nodiscard]] bool verify() override { return stream_->verify(); }

 private:
  bool recognise() {
    while (magic_size_ < magic_.size()) {
      const Read got = stream_->read(std::span(magic_).subspan(magic_size_));
      if (got.flow == Flow::wait) {
        return false;
      }
      if (got.flow == Flow::end) {
        break;
      }
      magic_size_ += got.size;
    }
    const std::string magic(magic_.data(), magic_size_);
    stream_ = std::make_unique<Rewound>(magic, std::move(stream_));
    if (!magic.empty() && gzip_magic.starts_with(magic)) {
      stream_ = gzip_stream(std::move(stream_), name_, buffer_size_);
    }
    recognised_ = true;
    return true;
  }

  std::unique_ptr<ByteStream> stream_;
  std::string name_;
  std::size_t buffer_size_;
  std::array<char, gzip_magic.size()> magic_{};
  std::size_t magic_size_ = 0;
  bool recognised_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> decompressed(std::unique_ptr<ByteStream> stream, std::string name,
                                         std::size_t buffer_size) {
  return std::make_unique<Decompressed>(std::move(stream), std::move(name), buffer_size);
}

}  // namespace tapeline::feeds
