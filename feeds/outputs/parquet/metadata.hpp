// The structures of parquet.thrift, as far as a file of flat, optional columns needs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <tapeline/feeds/parquet_encoder.hpp>

#include "feeds/outputs/parquet/row_group.hpp"

namespace tapeline::feeds::parquet {

enum class Encoding : std::uint8_t { plain = 0, rle = 3, delta = 5, dictionary = 8 };

struct PageHeader {
  bool is_dictionary = false;
  Encoding encoding = Encoding::plain;
  std::size_t values = 0;  ///< Nulls count.
  std::size_t size = 0;
  std::size_t compressed_size = 0;
};

/// What the footer says of one column in one row group. Offsets are from the start of the file.
struct Chunk {
  /// In the PLAIN encoding, but with no size before a text.
  struct Bounds {
    std::string min;
    std::string max;
  };

  Encoding encoding = Encoding::plain;
  std::uint64_t offset = 0;  ///< Of its dictionary, if it has one.
  std::uint64_t data_offset = 0;
  std::size_t size = 0;  ///< These two include the pages' headers.
  std::size_t compressed_size = 0;
  std::size_t nulls = 0;
  std::optional<Bounds> bounds{};
};

/// The row groups so far, as the footer will hold them.
struct RowGroupList {
  void add(std::span<const Field> fields, std::span<const Chunk> chunks, std::size_t its_rows);

  std::size_t count = 0;
  std::uint64_t rows = 0;
  std::string encoded;
};

void append_page_header(std::string& out, const PageHeader& page);
void append_file_metadata(std::string& out, std::span<const Field> fields,
                          const RowGroupList& groups, const ParquetMetadata& key_values);

}  // namespace tapeline::feeds::parquet
