#include <utility>
#include <vector>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/files/encoder.hpp"

namespace tapeline::feeds {
namespace {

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
      encode(true);
      encoder_.reset();
    }
  }

  void finish() override {
    if (!finished_) {
      encode(true);
      sink_->finish();
      encoder_.reset();
      finished_ = true;
    }
  }

  void stage(Commit& commit) override {
    finish();  // A stream without its end must never get the file's name.
    sink_->stage(commit);
  }

  [[nodiscard]] bool is_private() const noexcept override { return sink_->is_private(); }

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
    encoder_->encode(piece_, is_last, *sink_);
    piece_.clear();
  }

  std::unique_ptr<ByteSink> sink_;
  Compression compression_;
  bool is_followed_;
  std::unique_ptr<Encoder> encoder_;
  std::vector<char> piece_;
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
