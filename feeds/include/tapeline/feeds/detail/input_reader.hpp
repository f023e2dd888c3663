#pragma once

#include <cstdint>

#include <tapeline/feeds/detail/record_reader.hpp>

namespace tapeline::feeds {

/// What became of the records that a reader has met.
struct Tally {
  std::uint64_t taken = 0;
  std::uint64_t filtered = 0;
  std::uint64_t rejected = 0;
  std::uint64_t dropped = 0;  ///< By a live input that could not wait for it.

  [[nodiscard]] std::uint64_t all() const noexcept { return taken + filtered + rejected + dropped; }
  Tally& operator+=(const Tally& other) noexcept {
    taken += other.taken;
    filtered += other.filtered;
    rejected += other.rejected;
    dropped += other.dropped;
    return *this;
  }
};

/// A reader that accounts for its input, and so can be a port of a job.
template <class T>
class InputReader : public RecordReader<T> {
 public:
  /// What to wait on after Flow::wait, or -1 if all its bytes are there.
  [[nodiscard]] virtual int descriptor() const noexcept = 0;
  [[nodiscard]] virtual Tally tally() const noexcept = 0;
};

}  // namespace tapeline::feeds
