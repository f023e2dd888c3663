#pragma once

#include <memory>
#include <string_view>

#include <zstd.h>

#include "feeds/io/bytes/text_buffer.hpp"

namespace tapeline::feeds::parquet {

/// Makes each page one zstd frame, with a checksum. A page is whole in memory, so this needs none
/// of the copies that a stream does.
class PageCompressor {
 public:
  PageCompressor();

  /// The result is valid until the next call.
  [[nodiscard]] std::string_view compress(std::string_view page);

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  TextBuffer frame_;
};

}  // namespace tapeline::feeds::parquet
