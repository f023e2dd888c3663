#include <new>
#include <vector>

#include <fmt/core.h>
#include <zstd.h>

#include "feeds/io/files/encoder.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) {
    throw FeedError{fmt::format("cannot compress the output with zstd: {}. Write it uncompressed.",
                                ZSTD_getErrorName(result))};
  }
  return result;
}

class ZstdEncoder final : public Encoder {
 public:
  ZstdEncoder() {
    if (!context_) {
      throw std::bad_alloc();
    }
    checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1));
    checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
  }

  void encode(std::span<char> piece, bool is_last, ByteSink& sink) override {
    ZSTD_inBuffer from{.src = piece.data(), .size = piece.size(), .pos = 0};
    for (bool done = false; !done;) {
      ZSTD_outBuffer to{.dst = output_.data(), .size = output_.size(), .pos = 0};
      const std::size_t held = checked(
          ZSTD_compressStream2(context_.get(), &to, &from, is_last ? ZSTD_e_end : ZSTD_e_continue));
      sink.write({output_.data(), to.pos});
      done = is_last ? held == 0 : from.pos == from.size;
    }
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  std::vector<char> output_ = std::vector<char>(ZSTD_CStreamOutSize());
};

}  // namespace

std::unique_ptr<Encoder> zstd_encoder() { return std::make_unique<ZstdEncoder>(); }

}  // namespace tapeline::feeds
