// How a publisher that waits knows its readers, who cannot write to its memory. Each holds read
// locks far past the end of the file, which the kernel gives up however that reader ends.
#pragma once

#include <cstddef>
#include <cstdint>

#include "feeds/io/files/shared_file.hpp"

namespace tapeline::feeds::shm {

enum class Ring : std::uint8_t { trades, statuses };

/// Both sides make one system call for each such part of a ring.
[[nodiscard]] constexpr std::uint64_t step_of(std::uint64_t slots) noexcept { return slots / 8; }

/// A reader's lock on the records of one ring that it has yet to read.
class Unread {
 public:
  /// It begins with all of them. The file must outlive it. Throws FeedError.
  Unread(const SharedFile& file, Ring ring, std::uint64_t slots);

  void move_to(std::uint64_t position) noexcept {
    if (position - released_ >= step_) {
      file_->release(base_, released_ = position);
    }
  }

 private:
  const SharedFile* file_;
  std::uint64_t base_;
  std::uint64_t step_;
  std::uint64_t released_ = 0;
};

/// Whether any reader has yet to read a record whose number is below `end`.
[[nodiscard]] bool is_unread_below(const SharedFile& file, Ring ring, std::uint64_t end) noexcept;

/// Once a reader has its place. Throws FeedError.
void take_seat(const SharedFile& file);
[[nodiscard]] std::size_t seats_taken(const SharedFile& file) noexcept;

}  // namespace tapeline::feeds::shm
