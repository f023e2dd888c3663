#pragma once

// One writer that never waits, and readers that write nothing. A slot is a cache line: seven words
// and a stamp, which is odd while the writer is in it. A reader that the writer has lapped finds a
// later stamp, and so knows how many records it missed.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/detail/ring.hpp>

namespace tapeline::feeds::shm {

using Words = std::array<std::uint64_t, 7>;

[[nodiscard]] constexpr std::uint64_t stamp_of(std::uint64_t number) noexcept {
  return (2 * number) + 2;
}

template <class Memory = detail::NativeMemory>
struct alignas(cache_line) Slot {
  void write(const Words& record, std::uint64_t number) noexcept {
    Memory::store(stamp, stamp_of(number) - 1, std::memory_order_relaxed);
#pragma GCC unroll 7
    for (std::size_t word = 0; word < record.size(); ++word) {
      // Release: whoever sees a new word also sees that the stamp has changed.
      Memory::store(words[word], record[word], std::memory_order_release);
    }
    // Release: whoever sees the stamp also sees the words, and the names that they refer to.
    Memory::store(stamp, stamp_of(number), std::memory_order_release);
  }

  /// After its stamp was acquired as `seen`. False if the writer has come since.
  template <class Record>
    requires(sizeof(Record) == sizeof(Words))
  [[nodiscard]] bool copy_to(Record& record, std::uint64_t seen) const noexcept {
    const auto bytes = std::as_writable_bytes(std::span(&record, 1));
#pragma GCC unroll 7
    for (std::size_t word = 0; word < words.size(); ++word) {
      const std::uint64_t value = Memory::load(words[word], std::memory_order_acquire);
      std::memcpy(&bytes[word * sizeof(value)], &value, sizeof(value));
    }
    return Memory::load(stamp, std::memory_order_relaxed) == seen;
  }

  typename Memory::Word stamp;
  std::array<typename Memory::Word, std::tuple_size_v<Words>> words;
};

/// Slots that cover the time for which a line crosses between cores.
inline constexpr std::size_t lookahead = 40;

/// The slots are zeroed, and a power of two of them.
template <class Memory = detail::NativeMemory>
class BroadcastWriter {
 public:
  BroadcastWriter(std::span<Slot<Memory>> slots, typename Memory::Word& written) noexcept
      : slots_(slots), written_(&written) {}

  void push(const Words& record) noexcept {
    const std::uint64_t number = next_++;
    slots_[number & (slots_.size() - 1)].write(record, number);
  }
  /// In a burst, it takes a later slot's line back from the readers before it is needed.
  void claim_ahead() const noexcept {
    detail::prefetch_ahead_to_write(slots_.data(), (next_ + lookahead) & (slots_.size() - 1));
  }

  /// For readers that begin, or that must catch up. Call it after a batch.
  void announce() noexcept { Memory::store(*written_, next_, std::memory_order_relaxed); }

  [[nodiscard]] std::uint64_t count() const noexcept { return next_; }

 private:
  std::span<Slot<Memory>> slots_;
  typename Memory::Word* written_;
  std::uint64_t next_ = 0;
};

template <class Memory = detail::NativeMemory>
class BroadcastReader {
 public:
  enum class Found : std::uint8_t { nothing, record, lapped };

  BroadcastReader(std::span<const Slot<Memory>> slots,
                  const typename Memory::Word& written) noexcept
      : slots_(slots), written_(&written) {}

  /// Copies the next record, which stays the next until pop().
  template <class Record>
  [[nodiscard]] Found peek(Record& record) const noexcept {
    const Slot<Memory>& slot = slots_[next_ & (slots_.size() - 1)];
    const std::uint64_t stamp = Memory::load(slot.stamp, std::memory_order_acquire);
    if (stamp != stamp_of(next_)) {
      return stamp < stamp_of(next_) ? Found::nothing : Found::lapped;
    }
    return slot.copy_to(record, stamp) ? Found::record : Found::lapped;
  }
  void pop(std::size_t count = 1) noexcept { next_ += count; }

  /// Behind a backlog, it fetches a later slot before it is needed.
  void fetch_ahead() const noexcept {
    detail::prefetch_ahead(slots_.data(), (next_ + lookahead) & (slots_.size() - 1));
  }

  void go_to_newest() noexcept { next_ = written(); }
  /// Once the ring has wrapped, it leaves the writer an eighth of it before it is lapped.
  void go_to_oldest() noexcept {
    const std::uint64_t end = written();
    next_ = end <= slots_.size() ? 0 : end - slots_.size() + (slots_.size() / 8);
  }
  /// After `lapped`. Returns how many records it has passed over.
  [[nodiscard]] std::uint64_t catch_up() noexcept {
    const std::uint64_t from = next_;
    go_to_oldest();
    next_ = std::max(next_, from + 1);
    return next_ - from;
  }

  [[nodiscard]] std::uint64_t position() const noexcept { return next_; }
  [[nodiscard]] std::uint64_t written() const noexcept {
    return Memory::load(*written_, std::memory_order_relaxed);
  }

 private:
  std::span<const Slot<Memory>> slots_;
  const typename Memory::Word* written_;
  std::uint64_t next_ = 0;
};

}  // namespace tapeline::feeds::shm
