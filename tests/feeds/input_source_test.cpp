// A source and a sink, stepped by hand.

#include "feeds/io/input/input_source.hpp"

#include <array>
#include <chrono>
#include <memory>
#include <string>

#include <gtest/gtest.h>
#include <unistd.h>

#include "feeds/io/bytes/digest.hpp"
#include "feeds/io/files/descriptor.hpp"
#include "feeds/outputs/sink/output_sink.hpp"
#include "feeds/scratch_directory.hpp"
#include "feeds/sinks/memory_table.hpp"
#include "feeds/text/rows/row_reader.hpp"

namespace tapeline::feeds {
namespace {

using namespace std::chrono_literals;

struct Rig {
  explicit Rig(const std::string& path, std::size_t capacity = 4)
      : table("a", open_file(path, Hold::open), pool, {.eager = true}), ring(capacity) {
    sink->open({"sink", &counters});
  }
  void drain_ring() {
    while (reader.peek() != nullptr) {
      reader.pop(sink->push(reader.peek_records(ring.capacity())));
    }
  }

  RowSchema schema{{"a", 1, {"time"}}, {KeyType::integer, "time"}};
  CounterRegistry counters;
  BlockPool pool{64};
  TextTable table;
  RowReader rows{table, 0, schema};
  InputSource<Row> source{{{0, &rows}}};
  detail::Ring<Row> ring;
  detail::RingReader<Row> reader{ring};
  Output<Row> output{ring};
  MemoryTable file;
  const std::string& written = file.text;
  std::unique_ptr<Sink<Row>> sink =
      make_row_sink({{&file.writer()},
                     {.columns = columns_as_typed(schema.header.names), .inputs = {"a"}},
                     &file.digest});
};

std::string counting_to(int last) {
  std::string text = "time\n";
  for (int key = 1; key <= last; ++key) {
    text += std::to_string(key) + "\n";
  }
  return text;
}

class RowFlow : public ::testing::Test, public testing::ScratchDirectory {};

TEST_F(RowFlow, AFileIsABacklogThatIsAlwaysWaitedFor) {
  write("a", counting_to(9));
  Rig rig(path("a"));
  const Step step = rig.source.poll(5s, rig.output);
  EXPECT_EQ(step.work, 4U);
  EXPECT_EQ(step.descriptor, -1);
  EXPECT_EQ(rig.reader.backlog(), std::chrono::nanoseconds::min());
}

TEST_F(RowFlow, APipeIsABacklogOnlyWhileItHasUnreadInput) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const Descriptor read_end(ends[0]);
  Descriptor write_end(ends[1]);
  Rig rig("/dev/fd/" + std::to_string(read_end.get()));
  EXPECT_GE(rig.source.poll(1s, rig.output).descriptor, 0);
  EXPECT_EQ(rig.reader.backlog(), detail::no_backlog);

  const std::string text = counting_to(6);
  ASSERT_EQ(::write(write_end.get(), text.data(), text.size()), std::ssize(text));
  EXPECT_EQ(rig.source.poll(2s, rig.output).work, 4U);
  EXPECT_EQ(rig.reader.backlog(), 2s);
  // With no room, waking for a readable pipe would spin.
  EXPECT_EQ(rig.source.poll(3s, rig.output).descriptor, -1);

  rig.drain_ring();
  EXPECT_EQ(rig.source.poll(4s, rig.output).work, 2U);
  EXPECT_EQ(rig.reader.backlog(), detail::no_backlog);
  write_end.close();
  EXPECT_TRUE(rig.source.poll(5s, rig.output).done);
}

TEST_F(RowFlow, BlocksAreRecycledAndTheDigestIgnoresBatching) {
  const std::string text = counting_to(5000);
  write("a", text);
  Digest expected;
  expected.add(std::string_view(text).substr(text.find('\n') + 1));
  for (const std::size_t capacity : {1U, 7U, 16U}) {
    Rig rig(path("a"), capacity);
    for (auto now = 0us; !rig.source.poll(now, rig.output).done; now += 300us) {
      rig.drain_ring();
      rig.sink->poll(now);
    }
    rig.drain_ring();
    rig.sink->finish();
    EXPECT_EQ(rig.written, text);
    EXPECT_EQ(rig.counters.value("sink", "digest"), expected.value());
    EXPECT_LE(rig.pool.size(), 5U);
  }
}

}  // namespace
}  // namespace tapeline::feeds
