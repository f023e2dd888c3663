#pragma once

#include <string>
#include <vector>

#include <zlib.h>

namespace tapeline::testing {

/// One gzip member with every optional header field, made by zlib and not by the library under
/// test.
inline std::string gzip(const std::string& text, int level = Z_DEFAULT_COMPRESSION) {
  constexpr int gzip_window = 15 + 16;
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY);
  std::vector<Bytef> label{'t', 'a', 'p', 'e', 0};
  gz_header header{};
  header.extra = header.name = header.comment = label.data();
  header.extra_len = 4;
  header.hcrc = 1;
  deflateSetHeader(&stream, &header);

  std::vector<Bytef> input(text.begin(), text.end());
  std::vector<Bytef> output(deflateBound(&stream, input.size()) + 64);
  stream.next_in = input.data();
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = output.data();
  stream.avail_out = static_cast<uInt>(output.size());
  deflate(&stream, Z_FINISH);
  output.resize(stream.total_out);
  deflateEnd(&stream);
  return {output.begin(), output.end()};
}

}  // namespace tapeline::testing
