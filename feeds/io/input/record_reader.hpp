#pragma once

#include <span>

#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline::feeds {

/// The records of one input, in the order they were written. Reading never waits for a writer.
template <class T>
class RecordReader {
 public:
  RecordReader() = default;
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  virtual ~RecordReader() = default;

  /// Fills the front of `records`, which must not be empty. Failures throw FeedError.
  virtual Read read(std::span<T> records) = 0;
};

}  // namespace tapeline::feeds
