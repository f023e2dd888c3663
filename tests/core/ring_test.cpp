#include <bit>
#include <cstdint>
#include <deque>
#include <random>

#include <gtest/gtest.h>

#include <tapeline/core/detail/merge/hold_clock.hpp>
#include <tapeline/core/detail/ring.hpp>

namespace tapeline::detail {
namespace {

TEST(RingLayout, NoSlotStraddlesACacheLine) {
  struct alignas(256) Wide {
    char byte;
  };
  EXPECT_EQ(alignof(Item<char>), cache_line);
  EXPECT_EQ(alignof(Item<Wide>), 256U);
  for (std::size_t capacity = 1; capacity < 9; ++capacity) {
    detail::Ring<std::int64_t> ring(capacity);
    const void* const first = &detail::RingReader(ring).head().slot();
    EXPECT_EQ(std::bit_cast<std::uintptr_t>(first) % cache_line, 0U);
  }
}

TEST(Ring, BehavesAsABoundedQueueAtEveryCapacity) {
  for (std::size_t capacity = 1; capacity < 40; ++capacity) {
    SCOPED_TRACE("capacity and seed " + std::to_string(capacity));
    std::mt19937 random(capacity);
    Ring<std::uint64_t> ring(capacity);
    RingWriter writer(ring);
    RingReader reader(ring);
    std::deque<std::uint64_t> queued;
    for (int step = 0; step < 500; ++step) {
      for (std::size_t pushes = random() % (capacity + 2); pushes != 0; --pushes) {
        const std::uint64_t value = random();
        if (writer.try_push(value)) {
          queued.push_back(value);
        } else {
          // Slots go back to the writer an eighth of the ring at a time.
          ASSERT_GE(queued.size(), capacity - (capacity / 8));
        }
      }
      ASSERT_LE(queued.size(), capacity);
      ASSERT_EQ(count_ready(reader, 0), queued.size());
      const auto batch = reader.peek_records(random() % (capacity + 2));
      for (const auto& item : batch) {
        ASSERT_EQ(item.value, queued.front());
        queued.pop_front();
      }
      reader.pop(batch.size());
      ASSERT_EQ(reader.peek() == nullptr, queued.empty());
      if (queued.empty()) {
        ASSERT_EQ(writer.room(capacity), capacity);
      }
    }
  }
}

TEST(Ring, MarksAndTheEndKeepTheirPlaceAmongRecords) {
  Ring<int> ring(3);
  RingWriter writer(ring);
  RingReader reader(ring);
  writer.push(1, 41);
  writer.push_mark(Mark{.key = -7}, 42);
  writer.push(2);
  writer.close();
  EXPECT_EQ(count_ready(reader, 0), 4U);

  ASSERT_EQ(reader.peek_records(10).size(), 1U);
  EXPECT_EQ(reader.peek()->stamp.ordinal(), 41U);
  reader.pop();
  EXPECT_EQ(reader.peek()->stamp.kind(), ItemKind::mark);
  EXPECT_EQ(read_mark(*reader.peek()).key, -7);
  reader.pop();
  EXPECT_EQ(reader.peek()->value, 2);
  reader.pop();
  EXPECT_EQ(reader.peek()->stamp.kind(), ItemKind::end);
  reader.pop();
  EXPECT_EQ(reader.peek(), nullptr);
  EXPECT_EQ(writer.room(), 0U);
}

}  // namespace
}  // namespace tapeline::detail
