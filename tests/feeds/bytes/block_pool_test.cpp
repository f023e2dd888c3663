#include "feeds/io/bytes/block_pool.hpp"

#include <span>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/core/detail/ring.hpp>

namespace tapeline::feeds {
namespace {

TEST(BlockPool, GrowsWhileRecordsHoldItsBlocksAndThenReusesThem) {
  BlockPool pool(16);
  for (int round = 0; round < 3; ++round) {
    std::vector<Block*> held(10);
    for (Block*& block : held) {
      block = BlockLease(pool, 0).lend();
    }
    EXPECT_EQ(pool.size(), 10U);
    for (Block* block : held) {
      block->release();
    }
  }
}

TEST(BlockPool, ALeasedBlockIsNotReusedWhenItsRecordsHaveGone) {
  BlockPool pool(16);
  BlockLease first(pool, 0);
  first.lend()->release();
  const BlockLease second(pool, 100);
  EXPECT_NE(second.data(), first.data());
  EXPECT_GE(second.capacity(), 100U);
}

TEST(BlockPool, BytesLastUntilAnotherThreadReleasesThem) {
  struct View {
    const char* byte;
    Block* block;
  };
  constexpr std::size_t records = 100'000;
  constexpr std::size_t block_size = 5;
  BlockPool pool(block_size);
  detail::Ring<View> ring(64);
  std::jthread writer([&] {
    detail::RingWriter<View> to_reader(ring);
    for (std::size_t record = 0; record < records;) {
      BlockLease lease(pool, 0);
      for (char& byte : std::span(lease.data(), block_size)) {
        byte = static_cast<char>(record++);
        const View view{&byte, lease.lend()};
        while (!to_reader.try_push(view)) {
          std::this_thread::yield();
        }
      }
    }
  });

  detail::RingReader<View> reader(ring);
  BlockReleaser releaser;
  std::size_t overwritten = 0;
  for (std::size_t record = 0; record < records; ++record) {
    while (reader.peek() == nullptr) {
      std::this_thread::yield();
    }
    const View view = reader.peek()->value;
    overwritten += *view.byte == static_cast<char>(record) ? 0U : 1U;
    releaser.release(view.block);
    reader.pop();
  }
  writer.join();
  EXPECT_EQ(overwritten, 0U);
  EXPECT_LT(pool.size(), 20U);
}

}  // namespace
}  // namespace tapeline::feeds
