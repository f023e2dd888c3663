#pragma once

// A bounded, wait-free queue from one thread to one other.
//
// The reader polls the stamp inside the next slot, so a hand-off moves one cache line. The only
// other shared words are the reader's head, which the writer loads when it runs short of room, and
// the writer's declared backlog, which the reader loads when it is stuck.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include <tapeline/core/detail/line_ownership.hpp>
#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/item.hpp>

namespace tapeline::detail {

/// Every access that the ring makes to shared memory. The model checker swaps in its own.
struct NativeMemory {
  using Word = std::uint64_t;
  template <class T>
  using Slot = Item<T>;
  using Ownership = LineOwnership;

  static std::uint64_t load(const Word& word, std::memory_order order) noexcept {
    // C++20 has no atomic_ref<const T>
    return std::atomic_ref(const_cast<Word&>(word)).load(order);
  }
  static void store(Word& word, std::uint64_t value, std::memory_order order) noexcept {
    std::atomic_ref(word).store(value, order);
  }
  template <class T>
  static void write_record(Item<T>& slot, const T& value) noexcept {
    // Not memcpy: a typed copy lets a record that was just built go from registers to the slot.
    // Reading it back from the stack in wider pieces stalls until every earlier store has landed.
    std::construct_at(&slot.value, value);
  }
  template <class T, class Key>
  static void write_mark(Item<T>& slot, const BasicMark<Key>& mark) noexcept {
    static_assert(sizeof(mark) <= sizeof(slot.mark_bytes));
    std::memcpy(slot.mark_bytes.data(), &mark, sizeof(mark));
  }
};

template <class Key = std::int64_t, class T>
[[nodiscard]] BasicMark<Key> read_mark(const Item<T>& slot) noexcept {
  BasicMark<Key> mark;
  std::memcpy(static_cast<void*>(&mark), slot.mark_bytes.data(), sizeof(mark));
  return mark;
}

/// The declared backlog of a writer that has pushed all it has.
inline constexpr std::chrono::nanoseconds no_backlog = std::chrono::nanoseconds::max();

/// The memory that a RingWriter and a RingReader share. It must outlive both and never moves.
template <class T, class Memory = NativeMemory>
class Ring {
 public:
  using Slot = typename Memory::template Slot<T>;

  /// Holds exactly `capacity` records and marks (at least 1), and the end besides.
  explicit Ring(std::size_t capacity,
                std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : slots_(capacity + 1, memory) {}
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() = default;

  [[nodiscard]] std::size_t capacity() const noexcept { return slots_.size() - 1; }

 private:
  template <class, class>
  friend class RingWriter;
  template <class, class>
  friend class RingReader;
  friend struct RingGauge;

  // Stored inverted, so that zeroed memory means "no backlog".
  static constexpr std::uint64_t backlog_flip = static_cast<std::uint64_t>(no_backlog.count());

  std::pmr::vector<Slot> slots_;
  // Two lines apart, because the spatial prefetcher fetches lines in pairs.
  alignas(2 * cache_line) typename Memory::Word head_{};
  typename Memory::Ownership ownership_;
  alignas(2 * cache_line) typename Memory::Word backlog_{};
};

/// The writing end. One thread at a time may use it.
template <class T, class Memory = NativeMemory>
class RingWriter {
 public:
  explicit RingWriter(Ring<T, Memory>& ring) noexcept
      : next_(ring.slots_.data()),
        end_(ring.slots_.data() + ring.slots_.size()),
        full_at_(end_ - 1),
        ring_(&ring) {}

  /// How many slots can be written. Looks at the reader only if fewer than `wanted` are known.
  [[nodiscard]] std::size_t room(std::size_t wanted = 1) noexcept {
    if (known_room() < wanted) [[unlikely]] {
      look_at_reader();
    }
    return known_room();
  }
  [[nodiscard]] bool has_room() noexcept {
    if (next_ == full_at_) [[unlikely]] {
      look_at_reader();
    }
    return next_ != full_at_;
  }

  /// These need a slot of room() for each item.
  void push(const T& value, std::uint64_t ordinal = 0) noexcept {
    Memory::write_record(*next_, value);
    publish(Stamp::of(ItemKind::record, ordinal));
  }
  void push(std::span<const T> values) noexcept {
    // A copy lives in registers, where the stores to the slots cannot be taken to change it.
    RingWriter writer = *this;
    // The next burst's lines are taken back from the reader now, so that its stores will not
    // queue behind them. Between distant cores that is a fifth faster; for single pushes it is
    // slower, because a reader close behind takes the lines again.
    const std::size_t ahead = std::min<std::size_t>(values.size(), 64);
    for (const T& value : values) {
      prefetch_ahead_to_write(writer.next_, ahead);
      writer.push(value);
    }
    *this = writer;
  }
  template <class Key>
  void push_mark(const BasicMark<Key>& mark, std::uint64_t ordinal = 0) noexcept {
    Memory::write_mark(*next_, mark);
    publish(Stamp::of(ItemKind::mark, ordinal));
  }
  void push_skip(std::uint64_t ordinal) noexcept { publish(Stamp::of(ItemKind::skip, ordinal)); }

  [[nodiscard]] bool try_push(const T& value) noexcept {
    if (!has_room()) [[unlikely]] {
      return false;
    }
    push(value);
    // The next slot is left alone, since the reader is polling it.
    if (dirties_lines_ && next_ != full_at_ && next_ + 1 != end_) {
      Memory::Ownership::dirty(next_[1]);
    }
    return true;
  }

  /// Uses the slot kept back for it, and leaves no room. A second call does nothing.
  void close() noexcept {
    if (!closed_) {
      publish(Stamp::of(ItemKind::end));
      closed_ = true;
      full_at_ = next_;
    }
  }

  /// Tells the reader that input received at `oldest` has yet to be pushed, or `no_backlog`.
  void declare_backlog(std::chrono::nanoseconds oldest) noexcept {
    // Release pairs with the acquire in RingReader::backlog(): a reader that sees the backlog
    // cleared also sees the records that cleared it, and so does not take the feed for quiet.
    Memory::store(ring_->backlog_,
                  static_cast<std::uint64_t>(oldest.count()) ^ Ring<T, Memory>::backlog_flip,
                  std::memory_order_release);
  }

  [[nodiscard]] bool closed() const noexcept { return closed_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return ring_->capacity(); }

 private:
  using Slot = typename Ring<T, Memory>::Slot;

  [[nodiscard]] std::size_t known_room() const noexcept {
    return static_cast<std::size_t>(full_at_ - next_) +
           (full_at_ < next_ ? ring_->slots_.size() : 0);
  }

  void look_at_reader() noexcept {
    if (!closed_) {
      // Acquire pairs with the release in RingReader::publish(): the reader has finished with
      // every slot before its head, so overwriting one cannot tear a record under it.
      const std::uint64_t head = Memory::load(ring_->head_, std::memory_order_acquire);
      full_at_ = (head == 0 ? end_ : ring_->slots_.data() + head) - 1;
      if (dirties_lines_) {
        ring_->ownership_.note_writer();
      }
    }
  }

  void publish(Stamp stamp) noexcept {
    Slot* const slot = next_;
    const std::uint64_t bits = stamp.bits | lap_;
    if (++next_ == end_) [[unlikely]] {
      next_ = ring_->slots_.data();
      lap_ ^= Stamp::lap_bit;
    }
    // Release pairs with the acquire in RingReader::load_stamp(): whoever sees this lap's stamp
    // also sees the record written before it.
    Memory::store(slot->stamp.bits, bits, std::memory_order_release);
  }

  Slot* next_;
  Slot* end_;
  Slot* full_at_;  // The slot just behind the reader, as far as is known.
  std::uint64_t lap_ = Stamp::lap_bit;
  Ring<T, Memory>* ring_;
  bool closed_ = false;
  bool dirties_lines_ = Memory::Ownership::favours_dirty_lines();
};

/// The reading end. One thread at a time may use it. A slot stays valid until it is popped.
template <class T, class Memory = NativeMemory>
class RingReader {
 public:
  using Slot = typename Ring<T, Memory>::Slot;

  /// Looks ahead without consuming, by at most the ring's capacity.
  class Cursor {
   public:
    [[nodiscard]] const Slot& slot() const noexcept { return *slot_; }
    [[nodiscard]] bool ready() const noexcept { return (load() & Stamp::lap_bit) == lap_; }
    [[nodiscard]] bool at_record() const noexcept {
      return (load() & (Stamp::lap_bit | Stamp::kind_bits)) == lap_;
    }
    void step() noexcept {
      if (++slot_ == end_) [[unlikely]] {
        wrap();
      }
    }
    void step(std::size_t count) noexcept {
      const std::size_t before_wrap = slots_before_wrap();
      if (count >= before_wrap) {
        wrap();
        count -= before_wrap;
      }
      slot_ += count;
    }

    /// For a tight loop over slots that lie in a row. After the last of them, step(0) wraps.
    [[nodiscard]] std::size_t slots_before_wrap() const noexcept {
      return static_cast<std::size_t>(end_ - slot_);
    }
    [[nodiscard]] bool is_before(const Slot* stop) const noexcept { return slot_ != stop; }
    void step_unwrapped() noexcept { ++slot_; }

   private:
    friend class RingReader;
    explicit Cursor(std::span<const Slot> slots) noexcept
        : slot_(slots.data()), begin_(slots.data()), end_(slots.data() + slots.size()) {}

    [[nodiscard]] std::uint64_t load() const noexcept { return load_stamp(*slot_); }
    void wrap() noexcept {
      slot_ = begin_;
      lap_ ^= Stamp::lap_bit;
    }

    const Slot* slot_;
    const Slot* begin_;
    const Slot* end_;
    std::uint64_t lap_ = Stamp::lap_bit;
  };

  explicit RingReader(Ring<T, Memory>& ring) noexcept
      : head_(ring.slots_),
        publish_every_(std::max<std::size_t>(ring.capacity() / 8, 1)),
        ring_(&ring) {}

  /// The next item, or null. Finding none hands every popped slot back to the writer.
  [[nodiscard]] const Slot* peek() noexcept {
    if (head_.ready()) {
      return head_.slot_;
    }
    if (published_ != position_) {
      publish();
    }
    return nullptr;
  }

  /// The records at the head, up to the first other item, the end of the memory or `limit`.
  [[nodiscard]] std::span<const Slot> peek_records(std::size_t limit) const noexcept {
    Cursor ahead = head_;
    const Slot* const stop = ahead.slot_ + std::min(limit, ahead.slots_before_wrap());
    while (ahead.is_before(stop) && ahead.at_record()) {
      ahead.step_unwrapped();
    }
    return {head_.slot_, ahead.slot_};
  }

  void pop() noexcept {
    // The top bit is always 0, but the CPU must have the stamp to know. Otherwise a reader close
    // behind the writer speculates on through the slots being written and keeps taking their lines,
    // which makes both three times slower.
    head_.slot_ += load_stamp(*head_.slot_) >> 63U;
    head_.step();
    consumed(1);
  }
  void pop(std::size_t count) noexcept {
    head_.step(count);
    consumed(count);
  }

  /// Whether a slot holds a record, given that the one before it in memory holds an unpopped one.
  [[nodiscard]] static bool record_follows(const Slot& slot) noexcept {
    return ((load_stamp(slot) ^ load_stamp((&slot)[-1])) & (Stamp::lap_bit | Stamp::kind_bits)) ==
           0;
  }

  /// The receive time of the oldest input that the writer has not pushed, or `no_backlog`.
  /// Read it before the peek() that finds the ring empty.
  [[nodiscard]] std::chrono::nanoseconds backlog() const noexcept {
    // Acquire pairs with the release in RingWriter::declare_backlog().
    return std::chrono::nanoseconds(static_cast<std::int64_t>(
        Memory::load(ring_->backlog_, std::memory_order_acquire) ^ Ring<T, Memory>::backlog_flip));
  }

  [[nodiscard]] const Cursor& head() const noexcept { return head_; }
  /// How many items have been popped.
  [[nodiscard]] std::uint64_t position() const noexcept { return position_; }
  [[nodiscard]] std::size_t capacity() const noexcept {
    return static_cast<std::size_t>(head_.end_ - head_.begin_) - 1;
  }
  /// How many items come before `slot`, which must not have been popped.
  [[nodiscard]] std::size_t distance_to(const Slot* slot) const noexcept {
    return static_cast<std::size_t>(slot - head_.slot_ +
                                    (slot < head_.slot_ ? head_.end_ - head_.begin_ : 0));
  }

 private:
  [[nodiscard]] static std::uint64_t load_stamp(const Slot& slot) noexcept {
    // Acquire pairs with the release in RingWriter::publish().
    return Memory::load(slot.stamp.bits, std::memory_order_acquire);
  }

  void consumed(std::size_t count) noexcept {
    position_ += count;
    if (position_ - published_ >= publish_every_) [[unlikely]] {
      publish();
    }
  }
  [[gnu::noinline]] void publish() noexcept {
    if (ring_->ownership_.wants_dirty_lines()) {
      const Slot* slot = head_.slot_;
      for (std::uint64_t left = position_ - published_; left != 0; --left) {
        slot = (slot == head_.begin_ ? head_.end_ : slot) - 1;
        Memory::Ownership::dirty(*slot);
      }
    }
    published_ = position_;
    // Release pairs with the acquire in RingWriter::look_at_reader().
    Memory::store(ring_->head_, static_cast<std::uint64_t>(head_.slot_ - head_.begin_),
                  std::memory_order_release);
  }

  Cursor head_;
  std::uint64_t position_ = 0;
  std::uint64_t published_ = 0;
  std::size_t publish_every_;
  Ring<T, Memory>* ring_;
};

}  // namespace tapeline::detail
