#include "feeds/outputs/parquet/file_encoder.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include <tapeline/feeds/workers.hpp>

#include "feeds/io/bytes/append.hpp"

namespace tapeline::feeds::parquet {
namespace {

constexpr std::string_view magic = "PAR1";
/// With more, they would only wait for the next group to be gathered.
constexpr std::size_t most_threads = 3;

}  // namespace

FileEncoder::FileEncoder(std::vector<Field> fields, Workers* workers)
    : fields_(std::move(fields)),
      workers_(workers),
      encoders_(workers != nullptr ? std::min(workers->size(), most_threads) : 1),
      pages_(fields_.size()) {}

void FileEncoder::begin_piece() { piece_ = written_ == 0 ? magic : ""; }

std::vector<Chunk> FileEncoder::encode_columns(const RowGroup& group) {
  std::vector<Chunk> chunks(fields_.size());
  std::atomic<std::size_t> next{0};
  const auto take_columns = [&](std::size_t encoder) {
    for (std::size_t index = next++; index < chunks.size(); index = next++) {
      chunks[index] = encoders_[encoder].encode(fields_[index], group.columns[index], group.rows,
                                                pages_[index]);
    }
  };
  workers_ != nullptr ? workers_->for_each(encoders_.size(), take_columns) : take_columns(0);
  return chunks;
}

void FileEncoder::write(const RowGroup& group, ByteSink& sink) {
  std::vector<Chunk> chunks = encode_columns(group);
  begin_piece();
  for (std::size_t index = 0; index < chunks.size(); ++index) {
    chunks[index].offset = written_ + piece_.size();
    chunks[index].data_offset += chunks[index].offset;
    piece_ += pages_[index];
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
