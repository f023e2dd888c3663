#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>

#include "feeds/io/files/descriptor.hpp"

namespace tapeline::feeds {

/// The messages of one session, by number. A day of them is kept in a file with no name,
/// and memory holds 32 bytes for each 16 KiB. Failures throw FeedError.
class MessageLog {
 public:
  explicit MessageLog(std::string directory);

  /// Keeps those that it lacks. False if one differs from a recent message of the same number.
  [[nodiscard]] bool add(std::uint64_t first, std::span<const std::string_view> messages);
  /// Appends consecutive messages, each after its length, while `out` stays within `size`. The
  /// first goes in whatever its size. Returns how many.
  std::uint16_t read(std::uint64_t first, std::uint16_t most, std::size_t size, std::string& out);

 private:
  /// Consecutive messages that lie together.
  struct Run {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  /// The first that ends after this number.
  [[nodiscard]] std::deque<Run>::iterator run_from(std::uint64_t number);
  /// Its bytes from that message on, until the next call.
  [[nodiscard]] std::string_view bytes_from(const Run& run, std::uint64_t number);
  void append(const std::deque<Run>::iterator& next, std::uint64_t number,
              std::string_view message);

  std::string directory_;
  Descriptor file_;
  std::uint64_t file_size_ = 0;
  std::string tail_;  // What follows the file.
  std::string loaded_;
  std::deque<Run> runs_;  // By number.
};

}  // namespace tapeline::feeds
