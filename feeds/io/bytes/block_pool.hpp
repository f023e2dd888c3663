#pragma once

// Records are views into the blocks that their bytes were read into, so that a row is copied once,
// to its output. A block returns to its pool when its writer and all its records have let go.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace tapeline::feeds {

class BlockPool;

class Block {
 public:
  /// This many bytes past any block's end may be loaded, so that a vector scan needs no tail loop.
  static constexpr std::size_t padding = 64;

  explicit Block(BlockPool& pool) noexcept : pool_(&pool) {}

  /// Any thread. Gives back the shares of `count` records, whose bytes must not be used again.
  void release(std::uint64_t count = 1) noexcept;
  /// Any thread that holds a share. Adds those of `count` copies of its record.
  void share(std::uint64_t count) noexcept { shares_.fetch_add(count, std::memory_order_relaxed); }

 private:
  friend class BlockPool;
  friend class BlockLease;

  /// True if these were the last.
  bool drop_shares(std::uint64_t count) noexcept;

  BlockPool* pool_;
  std::unique_ptr<char[]> bytes_;  // NOLINT(*-avoid-c-arrays): a vector would touch every page
  std::size_t capacity_ = 0;
  std::atomic<std::uint64_t> shares_{0};
};

/// The blocks of one input. It grows instead of waiting, since the records that hold its blocks
/// may be in a window that only more input can move.
///
/// Threads: one thread takes leases; any thread releases. It must outlive every record.
class BlockPool {
 public:
  static constexpr std::size_t default_block_size = std::size_t{128} << 10U;

  explicit BlockPool(std::size_t block_size = default_block_size);
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  [[nodiscard]] std::size_t block_size() const noexcept { return block_size_; }
  /// How many blocks it has had to make.
  [[nodiscard]] std::size_t size() const noexcept { return blocks_.size(); }
  /// While no block is leased or shared. They are made again if they are needed.
  void free_blocks() noexcept;

 private:
  friend class Block;
  friend class BlockLease;
  struct Returned;

  Block& take(std::size_t at_least);

  std::size_t block_size_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Block*> spare_;  // Freed by the leasing thread itself.
  std::unique_ptr<Returned> returned_;
};

/// The writer's hold on one block. It counts the records it lends out in a plain integer, and
/// settles with the block's atomic count once, when it ends.
class BlockLease {
 public:
  BlockLease() noexcept = default;
  BlockLease(BlockPool& pool, std::size_t at_least);
  BlockLease(const BlockLease&) = delete;
  BlockLease& operator=(const BlockLease&) = delete;
  BlockLease(BlockLease&& other) noexcept;
  BlockLease& operator=(BlockLease&& other) noexcept;
  ~BlockLease();

  [[nodiscard]] char* data() const noexcept {
    return block_ == nullptr ? nullptr : block_->bytes_.get();
  }
  [[nodiscard]] std::size_t capacity() const noexcept {
    return block_ == nullptr ? 0 : block_->capacity_;
  }
  /// One share for each record, to be given back with Block::release().
  [[nodiscard]] Block* lend(std::size_t records = 1) noexcept {
    lent_ += records;
    return block_;
  }

 private:
  Block* block_ = nullptr;
  std::uint64_t lent_ = 0;
};

/// Releases an input's records with one atomic operation a block, not one a record. It holds back
/// at most one block, until a record of another comes or flush() is called.
class BlockReleaser {
 public:
  void release(Block* block) noexcept {
    if (block != block_) [[unlikely]] {
      flush();
      block_ = block;
    }
    ++count_;
  }
  void flush() noexcept {
    if (count_ > 0 && block_ != nullptr) {
      block_->release(count_);
      count_ = 0;
    }
  }

 private:
  Block* block_ = nullptr;
  std::uint64_t count_ = 0;
};

}  // namespace tapeline::feeds
