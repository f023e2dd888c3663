#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/outputs/parquet/chunk_encoder.hpp"

namespace tapeline::feeds::parquet {

/// Lays out one file: its row groups, and then the footer that finds them.
///
/// Each call makes one write. If that throws, the encoder is as it was.
class FileEncoder {
 public:
  explicit FileEncoder(std::vector<Field> fields) : fields_(std::move(fields)) {}

  [[nodiscard]] const std::vector<Field>& fields() const noexcept { return fields_; }

  /// It has a row or more.
  void write(const RowGroup& group, ByteSink& sink);
  void write_footer(const ParquetMetadata& key_values, ByteSink& sink);

 private:
  void begin_piece();

  std::vector<Field> fields_;
  ChunkEncoder chunks_;
  RowGroupList groups_;
  std::string piece_;
  std::uint64_t written_ = 0;
};

}  // namespace tapeline::feeds::parquet
