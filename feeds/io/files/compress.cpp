#include <string>
#include <utility>
#include <vector>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/files/encoder.hpp"

namespace tapeline::feeds {
namespace {

/// Gathers a frame, so that it is written whole or not at all.
class GatheredFrame final : public ByteSink {
 public:
  void write(std::string_view more) override { bytes += more; }

  std::string bytes;
};

/// Hands its encoder pieces of one size, so that the output does not depend on those of the writes.
class CompressedSink final : public ByteSink {
 public:
  CompressedSink(std::unique_ptr<ByteSink> sink, Compression compression, bool is_followed)
      : sink_(std::move(sink)), compression_(compression), is_followed_(is_followed) {
    piece_.reserve(piece_size);
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::string_view taken = bytes.substr(0, piece_size - piece_.size());
      piece_.insert(piece_.end(), taken.begin(), taken.end());
      bytes.remove_prefix(taken.size());
      if (piece_.size() == piece_size) {
        encode(false);
      }
    }
    if (is_followed_ && (encoder_ || !piece_.empty())) {
      end_frame();
    }
  }

  void finish() override {
    if (!finished_) {
      end_frame();
      sink_->finish();
      finished_ = true;
    }
  }

  void stage(Commit& commit) override {
    finish();  // A stream without its end must never get the file's name.
    sink_->stage(commit);
  }

  [[nodiscard]] bool is_private() const noexcept override { return sink_->is_private(); }
  [[nodiscard]] bool can_retry() const noexcept override {
    return is_followed_ && sink_->can_retry();
  }

  void rewind() override {
    sink_->rewind();
    encoder_.reset();
    piece_.clear();
    finished_ = false;
  }

 private:
  static constexpr std::size_t piece_size = std::size_t{128} << 10U;

  void encode(bool is_last) {
    if (!encoder_) {
      encoder_ = compression_ == Compression::gzip ? gzip_encoder() : zstd_encoder();
    }
    encoder_->encode(piece_, is_last, is_followed_ ? frame_ : *sink_);
    piece_.clear();
  }

  void end_frame() {
    encode(true);
    encoder_.reset();
    if (is_followed_) {
      sink_->write(std::exchange(frame_.bytes, {}));
    }
  }

  std::unique_ptr<ByteSink> sink_;
  Compression compression_;
  bool is_followed_;
  std::unique_ptr<Encoder> encoder_;
  std::vector<char> piece_;
  GatheredFrame frame_;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<ByteSink> compressed(std::unique_ptr<ByteSink> sink, Compression compression,
                                     bool is_followed) {
  if (compression == Compression::none) {
    return sink;
  }
  return std::make_unique<CompressedSink>(std::move(sink), compression, is_followed);
}

}  // namespace tapeline::feeds
