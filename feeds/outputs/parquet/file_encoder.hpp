#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/outputs/parquet/chunk_encoder.hpp"

namespace tapeline::feeds::parquet {

/// Lays out one file: its row groups, and then the footer that finds them.
///
/// Each call makes one write. If that throws, the encoder is as it was.
class FileEncoder {
 public:
  /// If there are `workers`, they encode columns side by side, and must outlive it.
  explicit FileEncoder(std::vector<Field> fields, Workers* workers = nullptr);

  [[nodiscard]] const std::vector<Field>& fields() const noexcept { return fields_; }

  /// It has a row or more.
  void write(const RowGroup& group, ByteSink& sink);
  void write_footer(const ParquetMetadata& key_values, ByteSink& sink);

 private:
  [[nodiscard]] std::vector<Chunk> encode_columns(const RowGroup& group);
  void begin_piece();

  std::vector<Field> fields_;
  Workers* workers_;
  std::vector<ChunkEncoder> encoders_;  // One for each thread.
  std::vector<std::string> pages_;      // By column.
  RowGroupList groups_;
  std::string piece_;
  std::uint64_t written_ = 0;
};

}  // namespace tapeline::feeds::parquet
