#include <algorithm>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/feeds/workers.hpp>

#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline::feeds {
namespace {

class DecodedAhead final : public ByteStream {
 public:
  DecodedAhead(std::unique_ptr<ByteStream> stream, Workers& workers, std::size_t size) noexcept
      : stream_(std::move(stream)), size_(size), tasks_(&workers) {}

  Read read(std::span<char> buffer) override {
    if (!is_ahead_) {
      const Read got = stream_->read(buffer);
      given_ += got.size;
      if (given_ > size_ && got.flow == Flow::data && is_decoded() && descriptor() < 0) {
        is_ahead_ = true;
        tasks_.run([this] { fill(next_); });
      }
      return got;
    }
    while (unread_.empty()) {
      if (current_.failure) {
        std::rethrow_exception(current_.failure);
      }
      if (current_.is_last) {
        current_ = next_ = {.is_last = true};
        return {0, Flow::end};
      }
      move_on();
    }
    const std::size_t size = std::min(unread_.size(), buffer.size());
    std::ranges::copy(unread_.first(size), buffer.begin());
    unread_ = unread_.subspan(size);
    return {size, Flow::data};
  }

  [[nodiscard]] int descriptor() const noexcept override {
    return is_ahead_ ? -1 : stream_->descriptor();
  }
  [[nodiscard]] bool is_decoded() const noexcept override {
    return is_ahead_ || stream_->is_decoded();
  }
  [[nodiscard]] std::optional<std::uint64_t> cut_off_at() const noexcept override {
    return is_ahead_ && !current_.is_last ? std::nullopt : stream_->cut_off_at();
  }
  [[nodiscard]] bool seek(std::uint64_t offset) noexcept override {
    return !is_ahead_ && stream_->seek(offset);
  }

  [[nodiscard]] bool verify() override {
    tasks_.wait();
    if (const std::exception_ptr failure = current_.failure ? current_.failure : next_.failure) {
      std::rethrow_exception(failure);
    }
    return stream_->verify();
  }

 private:
  struct Piece {
    std::vector<char> bytes{};
    std::size_t size = 0;
    bool is_last = false;
    std::exception_ptr failure{};  ///< It follows the bytes.
  };

  void move_on() {
    tasks_.wait();
    std::swap(current_, next_);
    unread_ = std::span(current_.bytes).first(current_.size);
    if (!current_.is_last && !current_.failure) {
      tasks_.run([this] { fill(next_); });
    }
  }

  void fill(Piece& piece) noexcept {
    try {
      piece.size = 0;
      piece.bytes.resize(size_);
      while (piece.size < size_ && !piece.is_last) {
        const Read got = stream_->read(std::span(piece.bytes).subspan(piece.size));
        piece.size += got.size;
        piece.is_last = got.flow == Flow::end;
      }
    } catch (...) {
      piece.failure = std::current_exception();
    }
  }

  std::unique_ptr<ByteStream> stream_;
  std::size_t size_;
  std::uint64_t given_ = 0;
  bool is_ahead_ = false;
  Piece current_;
  std::span<const char> unread_;
  Piece next_;
  Tasks tasks_;  // Last, so that it ends first.
};

}  // namespace

std::unique_ptr<ByteStream> decoded_ahead(std::unique_ptr<ByteStream> stream, Workers& workers,
                                          std::size_t size) {
  if (workers.size() < 2) {
    return stream;
  }
  return std::make_unique<DecodedAhead>(std::move(stream), workers, size);
}

}  // namespace tapeline::feeds
