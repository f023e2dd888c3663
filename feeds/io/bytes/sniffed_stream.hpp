#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/bytes/peeked_stream.hpp"

namespace tapeline::feeds {

/// Reads through a decoder that is picked by the first bytes, which on a pipe may be long in
/// coming.
class SniffedStream : public ByteStream {
 public:
  Read read(std::span<char> buffer) final {
    while (undecided_) {
      if (undecided_->ended() || is_enough(undecided_->head())) {
        const ByteStream* const bare = stream_.get();
        stream_ = decoder_for(std::exchange(undecided_, nullptr)->head(), std::move(stream_));
        has_decoder_ = stream_.get() != bare;
      } else if (undecided_->peek() == Flow::wait) {
        return {0, Flow::wait};
      }
    }
    return stream_->read(buffer);
  }
  [[nodiscard]] int descriptor() const noexcept final {
    return stream_ ? stream_->descriptor() : -1;
  }
  [[nodiscard]] std::optional<std::uint64_t> cut_off_at() const noexcept final {
    return stream_ ? stream_->cut_off_at() : std::nullopt;
  }
  [[nodiscard]] bool is_decoded() const noexcept final {
    return has_decoder_ || (stream_ && stream_->is_decoded());
  }
  [[nodiscard]] bool verify() final { return !stream_ || stream_->verify(); }
  [[nodiscard]] bool seek(std::uint64_t offset) noexcept final {
    return undecided_ == nullptr && stream_ && stream_->seek(offset);
  }

 protected:
  explicit SniffedStream(std::unique_ptr<ByteStream> stream) {
    auto peeked = std::make_unique<PeekedStream>(std::move(stream));
    undecided_ = peeked.get();
    stream_ = std::move(peeked);
  }

 private:
  /// True if no further byte could change the choice. A full head must always be enough.
  [[nodiscard]] virtual bool is_enough(std::string_view head) const = 0;
  /// The stream in its decoder, or as it is.
  virtual std::unique_ptr<ByteStream> decoder_for(std::string_view head,
                                                  std::unique_ptr<ByteStream> stream) = 0;

  std::unique_ptr<ByteStream> stream_;  // Null only if making the decoder threw.
  PeekedStream* undecided_ = nullptr;
  bool has_decoder_ = false;
};

}  // namespace tapeline::feeds
