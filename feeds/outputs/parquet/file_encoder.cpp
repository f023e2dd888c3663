#include "feeds/outputs/parquet/file_encoder.hpp"

#include "feeds/io/bytes/append.hpp"

namespace tapeline::feeds::parquet {
namespace {

constexpr std::string_view magic = "PAR1";

}  // namespace

void FileEncoder::begin_piece() { piece_ = written_ == 0 ? magic : ""; }

void FileEncoder::write(const RowGroup& group, ByteSink& sink) {
  begin_piece();
  std::vector<Chunk> chunks;
  chunks.reserve(fields_.size());
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    chunks.push_back(
        chunks_.encode(fields_[index], group.columns[index], group.rows, piece_, written_));
  }
  sink.write(piece_);
  written_ += piece_.size();
  groups_.add(fields_, chunks, group.rows);
}

void FileEncoder::write_footer(const ParquetMetadata& key_values, ByteSink& sink) {
  begin_piece();
  const std::size_t start = piece_.size();
  append_file_metadata(piece_, fields_, groups_, key_values);
  wire::append_little<std::uint32_t>(piece_, piece_.size() - start);
  sink.write(piece_ += magic);
}

}  // namespace tapeline::feeds::parquet
