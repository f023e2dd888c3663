#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline::feeds {

/// A stream whose first bytes can be looked at before they are read.
class PeekedStream final : public ByteStream {
 public:
  static constexpr std::size_t usual_head = 12;

  explicit PeekedStream(std::unique_ptr<ByteStream> stream, std::size_t longest_head = usual_head)
      : stream_(std::move(stream)), head_(longest_head, '\0') {}

  /// Before the first read: adds to head(), which must not be full.
  Flow peek() {
    const Read got = stream_->read(std::span(head_).subspan(head_size_));
    head_size_ += got.size;
    ended_ = got.flow == Flow::end;
    return got.flow;
  }
  [[nodiscard]] std::string_view head() const noexcept { return {head_.data(), head_size_}; }
  /// True if head() is all there is.
  [[nodiscard]] bool ended() const noexcept { return ended_; }

  Read read(std::span<char> buffer) override {
    if (given_ < head_size_) {
      const std::size_t size = head().copy(buffer.data(), buffer.size(), given_);
      given_ += size;
      return {size, Flow::data};
    }
    // A terminal reports its end only once.
    return ended_ ? Read{0, Flow::end} : stream_->read(buffer);
  }
  [[nodiscard]] int descriptor() const noexcept override { return stream_->descriptor(); }
  [[nodiscard]] std::optional<std::uint64_t> cut_off_at() const noexcept override {
    return stream_->cut_off_at();
  }
  [[nodiscard]] bool is_decoded() const noexcept override { return stream_->is_decoded(); }
  [[nodiscard]] bool verify() override { return stream_->verify(); }

  [[nodiscard]] bool seek(std::uint64_t offset) noexcept override {
    if (!stream_->seek(offset)) {
      return false;
    }
    given_ = head_size_;
    ended_ = false;
    return true;
  }

 private:
  std::unique_ptr<ByteStream> stream_;
  std::string head_;
  std::size_t head_size_ = 0;
  std::size_t given_ = 0;
  bool ended_ = false;
};

}  // namespace tapeline::feeds
