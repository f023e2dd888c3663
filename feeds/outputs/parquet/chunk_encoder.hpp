#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "feeds/io/bytes/text_buffer.hpp"
#include "feeds/outputs/parquet/metadata.hpp"
#include "feeds/outputs/parquet/page_compressor.hpp"

namespace tapeline::feeds::parquet {

/// Turns the values of a column into compressed pages. Times and counts go as differences, and all
/// else through a dictionary, unless that would be the larger.
class ChunkEncoder {
 public:
  /// Puts the pages in `out`. The offsets that it returns are from the start of that.
  [[nodiscard]] Chunk encode(const Field& field, const ColumnValues& values, std::size_t rows,
                             std::string& out);

 private:
  void index_amounts(const Field& field, std::span<const std::int64_t> amounts);
  void put_values(Encoding encoding, const ColumnValues& values, const Dictionary& dictionary,
                  std::span<const std::uint32_t> indices);
  /// Moves `page_` to `out`, and returns the size that it has with its header, uncompressed.
  [[nodiscard]] std::size_t end_page(PageHeader header, std::string& out);

  // These are members only so that their memory is used again.
  Numbering amounts_;
  Dictionary amount_dictionary_;
  std::vector<std::uint32_t> amount_indices_;
  TextBuffer page_;
  PageCompressor compressor_;
};

}  // namespace tapeline::feeds::parquet
