#include "feeds/outputs/parquet/page_compressor.hpp"

#include <new>
#include <span>

namespace tapeline::feeds::parquet {

PageCompressor::PageCompressor() {
  if (!context_) {
    throw std::bad_alloc();
  }
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  // Encoded values have few repeats, so a search for short or distant ones costs more than it
  // saves.
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_hashLog, 12);
}

std::string_view PageCompressor::compress(std::string_view page) {
  const std::span<char> room = frame_.room(ZSTD_compressBound(page.size()));
  const std::size_t size =
      ZSTD_compress2(context_.get(), room.data(), room.size(), page.data(), page.size());
  // With that much room, it can fail only for lack of memory.
  if (ZSTD_isError(size) != 0) {
    throw std::bad_alloc();
  }
  return {room.data(), size};
}

}  // namespace tapeline::feeds::parquet
