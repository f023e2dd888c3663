#pragma once

#include <cstdint>

#include <tapeline/feeds/stream_report.hpp>

#include "feeds/io/input/record_reader.hpp"

namespace tapeline::feeds {

/// A reader that accounts for its input, and so can be a port of a job.
template <class T>
class InputReader : public RecordReader<T> {
 public:
  /// What to wait on after Flow::wait, or -1 if all its bytes are there.
  [[nodiscard]] virtual int descriptor() const noexcept = 0;
  [[nodiscard]] virtual Tally tally() const noexcept = 0;
};

}  // namespace tapeline::feeds
