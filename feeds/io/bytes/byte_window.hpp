#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>

#include "feeds/io/bytes/block_pool.hpp"
#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline::feeds {

/// The bytes of a stream that have been read and not yet consumed, always in one piece: a record
/// that straddles two reads is moved to the front of the next block.
class ByteWindow {
 public:
  ByteWindow(std::unique_ptr<ByteStream> stream, BlockPool& pool) noexcept
      : stream_(std::move(stream)), pool_(&pool) {}

  /// Followed by Block::padding readable bytes. Valid until extend(), or while a share is held.
  [[nodiscard]] std::string_view bytes() const noexcept { return {begin_, end_}; }
  /// To rewrite bytes() in place, before any record of them is handed on.
  [[nodiscard]] char* data() noexcept { return begin_; }
  void consume(std::size_t size) noexcept { begin_ += size; }
  /// Shares in the block behind bytes().
  [[nodiscard]] Block* lend(std::size_t records = 1) noexcept { return lease_.lend(records); }

  /// Whether these bytes lie in that block.
  [[nodiscard]] bool holds(std::string_view view) const noexcept {
    return std::less_equal{}(lease_.data(), view.data()) && std::less_equal{}(view.data(), end_);
  }

  /// Reads more onto the end of bytes(), and at most `most`.
  Flow extend(std::size_t most = std::numeric_limits<std::size_t>::max());
  /// Later reads are of this size, if the pool's blocks are smaller.
  void read_by(std::size_t size) noexcept { least_block_ = size; }
  /// Empties bytes(), to go on from another place in the stream. False if that cannot seek.
  [[nodiscard]] bool seek(std::uint64_t offset) noexcept;
  /// After the end, once every share has been given back: frees the pool's blocks.
  void free_blocks() noexcept;
  /// True once the stream has ended. There may still be bytes().
  [[nodiscard]] bool ended() const noexcept { return ended_; }
  [[nodiscard]] const ByteStream& stream() const noexcept { return *stream_; }
  [[nodiscard]] ByteStream& stream() noexcept { return *stream_; }

 private:
  [[nodiscard]] std::size_t room() const noexcept {
    return lease_.capacity() - static_cast<std::size_t>(end_ - lease_.data());
  }

  std::unique_ptr<ByteStream> stream_;
  BlockPool* pool_;
  BlockLease lease_;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  std::size_t least_block_ = 0;
  bool ended_ = false;
};

}  // namespace tapeline::feeds
