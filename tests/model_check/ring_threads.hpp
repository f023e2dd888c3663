#pragma once

// What the two threads do to a ring, and what each requires of it.
//
// The writer follows a script with a letter for each item, and then closes: `r` is a record, `m` a
// mark, `s` a skip and `p` a record pushed in a span.
// Item n, counting from 1, has n for its payload and its receive time. Its ordinal is n too, unless
// it was pushed in a span, which takes none.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <tapeline/core/detail/ring.hpp>

#include "model_check/relacy_memory.hpp"

namespace tapeline::model_check {

using Ring = detail::Ring<std::uint64_t, RelacyMemory>;
using Writer = detail::RingWriter<std::uint64_t, RelacyMemory>;
using Reader = detail::RingReader<std::uint64_t, RelacyMemory>;
using Script = std::string_view;

[[nodiscard]] inline ItemKind kind_of(Script script, std::uint64_t number) {
  if (number > script.size()) {
    return ItemKind::end;
  }
  switch (script[number - 1]) {
    case 'm':
      return ItemKind::mark;
    case 's':
      return ItemKind::skip;
    default:
      return ItemKind::record;
  }
}

inline void push_item(Writer& writer, Script script, std::uint64_t number) {
  const ItemKind kind = kind_of(script, number);
  if (kind == ItemKind::mark) {
    writer.push_mark(BasicMark<std::uint64_t>{.key = number}, number);
  } else if (kind == ItemKind::skip) {
    writer.push_skip(number);
  } else {
    writer.push(number, number);
  }
}

inline void wait_for_room(Writer& writer, std::size_t wanted) {
  while (writer.room(wanted) < wanted) {
    spin();
  }
}

inline void write_singly(Writer& writer, Script script) {
  for (std::uint64_t number = 1; number <= script.size(); ++number) {
    wait_for_room(writer, 1);
    push_item(writer, script, number);
  }
  writer.close();
}

/// Pushes spans of two, for a script of an even number of `p`.
inline void write_spans(Writer& writer, Script script) {
  for (std::uint64_t number = 1; number < script.size(); number += 2) {
    wait_for_room(writer, 2);
    const std::array pair{number, number + 1};
    writer.push(pair);
  }
  writer.close();
}

/// Needs the whole ring back before each batch, so it hangs if the reader keeps a popped slot.
inline void write_after_drain(Writer& writer, Script script) {
  const std::size_t batch = std::max<std::size_t>(writer.capacity() - 1, 1);
  for (std::uint64_t number = 1; number <= script.size(); ++number) {
    if ((number - 1) % batch == 0) {
      wait_for_room(writer, writer.capacity());
    }
    push_item(writer, script, number);
  }
  writer.close();
}

/// For a script as long as the ring and a reader that pops nothing.
inline void fill_and_close(Writer& writer, Script script) {
  for (std::uint64_t number = 1; number <= script.size(); ++number) {
    require(writer.room() > 0, "the ring holds its capacity");
    push_item(writer, script, number);
  }
  require(!writer.try_push(0), "a full ring refuses a record");
  writer.close();
  writer.close();
  require(!writer.try_push(0), "a closed ring refuses a record");
}

/// Moves the declared backlog past each item once it is pushed.
inline void write_with_backlog(Writer& writer, Script script) {
  for (std::uint64_t number = 1; number <= script.size(); ++number) {
    wait_for_room(writer, 1);
    push_item(writer, script, number);
    writer.declare_backlog(number == script.size() ? detail::no_backlog
                                                   : std::chrono::nanoseconds(number + 1));
  }
  writer.close();
}

/// Reads a slot as a consumer would. True if it holds the end.
inline bool check_item(const Reader::Slot& slot, Script script, std::uint64_t number) {
  const Stamp stamp{slot.stamp.bits.plain(at()).load()};
  require(stamp.kind() == kind_of(script, number), "items keep their kind");
  if (stamp.kind() == ItemKind::end) {
    return true;
  }
  const bool from_span = script[number - 1] == 'p';
  require(stamp.ordinal() == (from_span ? 0 : number), "items arrive once each, in order");
  require(stamp.kind() == ItemKind::skip || slot.payload(at()).load() == number,
          "an item holds what was written");
  return false;
}

/// Checks and pops the item at the head. True if it was the end.
inline bool take(Reader& reader, const Reader::Slot& head, Script script) {
  const bool ended = check_item(head, script, reader.position() + 1);
  reader.pop();
  return ended;
}

inline void read_singly(Reader& reader, Script script) {
  for (;;) {
    const Reader::Slot* const head = reader.peek();
    if (head == nullptr) {
      spin();
    } else if (take(reader, *head, script)) {
      return;
    }
  }
}

inline void read_runs(Reader& reader, Script script) {
  constexpr std::size_t limit = 3;
  for (;;) {
    if (const auto run = reader.peek_records(limit); !run.empty()) {
      require(run.size() <= limit, "a run keeps to its limit");
      std::uint64_t number = reader.position();
      for (const Reader::Slot& slot : run) {
        require(kind_of(script, ++number) == ItemKind::record, "a run holds only records");
        check_item(slot, script, number);
      }
      reader.pop(run.size());
    } else if (const Reader::Slot* const head = reader.peek(); head == nullptr) {
      spin();
    } else if (take(reader, *head, script)) {
      return;
    }
  }
}

/// Walks a cursor over all that is ready, across the wrap, and pops it in one call.
inline void read_ahead(Reader& reader, Script script) {
  for (bool ended = false; !ended;) {
    if (reader.peek() == nullptr) {
      spin();
      continue;
    }
    Reader::Cursor ahead = reader.head();
    std::size_t count = 0;
    do {
      require(reader.distance_to(&ahead.slot()) == count, "distance_to counts across the wrap");
      ended = check_item(ahead.slot(), script, reader.position() + ++count);
      ahead.step();
    } while (!ended && count <= reader.capacity() && ahead.ready());
    reader.pop(count);
  }
}

/// Follows a record to the next in memory, as the merge of two ports does.
inline void read_successors(Reader& reader, Script script) {
  for (;;) {
    const Reader::Slot* const head = reader.peek();
    if (head == nullptr) {
      spin();
      continue;
    }
    if (reader.head().at_record() && reader.head().slots_before_wrap() > 1 &&
        Reader::record_follows(head[1])) {
      require(kind_of(script, reader.position() + 2) == ItemKind::record,
              "a successor is a record");
      check_item(head[1], script, reader.position() + 2);
    }
    if (take(reader, *head, script)) {
      return;
    }
  }
}

/// Waits for the end without popping, and only then reads what came before it.
inline void read_after_close(Reader& reader, Script script) {
  Reader::Cursor last = reader.head();
  last.step(script.size());
  while (!last.ready()) {
    spin();
  }
  Reader::Cursor ahead = reader.head();
  for (std::uint64_t number = 1; !check_item(ahead.slot(), script, number); ++number) {
    ahead.step();
  }
}

/// The rule behind a merge's hold: after reading a backlog and then finding the ring empty, the
/// reader has had everything that was received before that backlog.
inline void read_with_backlog(Reader& reader, Script script) {
  for (;;) {
    const auto oldest_unpushed = static_cast<std::uint64_t>(reader.backlog().count());
    const Reader::Slot* const head = reader.peek();
    if (head == nullptr) {
      require(reader.position() >= std::min<std::uint64_t>(oldest_unpushed - 1, script.size()),
              "an empty ring hides nothing older than the backlog");
      spin();
    } else if (take(reader, *head, script)) {
      return;
    }
  }
}

}  // namespace tapeline::model_check
