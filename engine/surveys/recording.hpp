#pragma once

// Decoded packets in a temporary file, so that a feed is decoded once however often it is merged.

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "feeds/io/sorter/spill_file.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::feeds {

/// What one step of a feed gave. The packets' trades lie in `trades`, end to end.
struct DecodedChunk {
  /// Takes the next step of `feed`.
  Flow take_from(DecodedFeed& feed);

  std::vector<DecodedFeed::Decoded> packets;
  std::vector<Trade> trades;
};

/// A trade takes 56 bytes and a packet about 8. Failures throw FeedError.
class Recording {
 public:
  explicit Recording(std::filesystem::path directory) : file_(std::move(directory)) {}

  void append(const DecodedChunk& chunk);
  void rewind() noexcept { offset_.store(0, std::memory_order_relaxed); }
  /// Reads the next chunk. False at the end.
  bool read(DecodedChunk& chunk);

  /// Any thread may call these.
  [[nodiscard]] std::uint64_t size() const noexcept { return file_.bytes_written(); }
  [[nodiscard]] std::uint64_t bytes_read() const noexcept {
    return offset_.load(std::memory_order_relaxed);
  }

 private:
  SpillFile file_;
  std::atomic<std::uint64_t> offset_{0};
  std::string bytes_;  // It has room for the packets of any chunk that was appended.
};

}  // namespace tapeline::feeds
