#include "feeds/io/bytes/block_pool.hpp"

#include <algorithm>
#include <utility>

#include <boost/lockfree/stack.hpp>

namespace tapeline::feeds {
namespace {

// A lease starts with more shares than any block has records, so that records released while it
// lasts cannot bring the count to zero.
constexpr std::uint64_t lease_shares = std::uint64_t{1} << 62U;

}  // namespace

// A stack, so that the block to be filled next is the one most likely to be in cache.
struct BlockPool::Returned {
  boost::lockfree::stack<Block*> blocks{0};
};

bool Block::drop_shares(std::uint64_t count) noexcept {
  // Each release pairs with the acquire of whoever drops the last share: every read of the block
  // is over before it is filled again.
  return shares_.fetch_sub(count, std::memory_order_acq_rel) == count;
}

void Block::release(std::uint64_t count) noexcept {
  if (drop_shares(count)) {
    pool_->returned_->blocks.bounded_push(this);
  }
}

BlockPool::BlockPool(std::size_t block_size)
    : block_size_(block_size), returned_(std::make_unique<Returned>()) {}

BlockPool::~BlockPool() = default;

void BlockPool::free_blocks() noexcept {
  for (const std::unique_ptr<Block>& block : blocks_) {
    block->bytes_.reset();
    block->capacity_ = 0;
  }
}

Block& BlockPool::take(std::size_t at_least) {
  Block* block = nullptr;
  if (!spare_.empty()) {
    block = spare_.back();
    spare_.pop_back();
  } else if (!returned_->blocks.pop(block)) {
    block = blocks_.emplace_back(std::make_unique<Block>(*this)).get();
    // Room for its return is made now, so that releasing never allocates or fails.
    returned_->blocks.reserve(1);
    spare_.reserve(blocks_.capacity());
  }
  const std::size_t capacity = std::max(at_least, block_size_);
  if (block->capacity_ < capacity) {
    // NOLINTNEXTLINE(*-avoid-c-arrays)
    block->bytes_ = std::make_unique_for_overwrite<char[]>(capacity + Block::padding);
    block->capacity_ = capacity;
  }
  block->shares_.store(lease_shares, std::memory_order_relaxed);
  return *block;
}

BlockLease::BlockLease(BlockPool& pool, std::size_t at_least) : block_(&pool.take(at_least)) {}

BlockLease::BlockLease(BlockLease&& other) noexcept
    : block_(std::exchange(other.block_, nullptr)), lent_(other.lent_) {}

BlockLease& BlockLease::operator=(BlockLease&& other) noexcept {
  BlockLease taken(std::move(other));
  std::swap(block_, taken.block_);
  std::swap(lent_, taken.lent_);
  return *this;
}

BlockLease::~BlockLease() {
  if (block_ != nullptr && block_->drop_shares(lease_shares - lent_)) {
    block_->pool_->spare_.push_back(block_);
  }
}

}  // namespace tapeline::feeds
