#pragma once

// Selection among a few ports under backlog, on keys alone.
//
// Each key is packed into one word with its port and its own position in the batch. Words are
// then unique, their order is (key, port, position), and the word after one in its port is simply
// the next in memory. They are also positive doubles, which have a SIMD min and max everywhere.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

namespace tapeline::detail {

/// So many ports' heads can be kept sorted in SIMD registers.
inline constexpr std::size_t max_sorted_heads = 16;

/// How a word divides into key offset, port and position.
struct WordLayout {
  /// Keeps every word clear of zero and of the denormal doubles.
  static constexpr std::uint64_t bias = std::uint64_t{1} << 52U;
  /// These stand before and after each port's words, and are never selected.
  static constexpr std::uint64_t before_all = 0;
  static constexpr std::uint64_t after_all = 0x7FF0'0000'0000'0000;

  [[nodiscard]] unsigned key_shift() const noexcept { return position_bits + port_bits; }
  [[nodiscard]] std::int64_t widest_span() const noexcept {
    return (std::int64_t{1} << (62 - key_shift())) - 1;
  }
  [[nodiscard]] std::uint32_t position(std::uint64_t word) const noexcept {
    return static_cast<std::uint32_t>(word) & ((1U << position_bits) - 1);
  }
  [[nodiscard]] std::uint32_t port(std::uint64_t word) const noexcept {
    return static_cast<std::uint32_t>(word >> position_bits) & ((1U << port_bits) - 1);
  }

  unsigned position_bits;
  unsigned port_bits;
};

/// The positions of one port's words, which ascend.
struct WordRun {
  std::uint32_t begin;
  std::uint32_t end;
};

/// Where the next batch's records probably are: this many bytes past those at each position.
/// Ordering is all arithmetic, so they are loaded meanwhile for nothing.
struct Lookahead {
  const void* const* records = nullptr;
  std::size_t bytes = 0;
};

/// A batch of keys, gathered port by port, and their merged order.
class Selection {
 public:
  /// Appends one port's keys. Small enough to live in registers.
  class Packer {
   public:
    [[nodiscard]] std::size_t position() const noexcept { return position_; }
    void add(std::int64_t key) noexcept {
      words_[position_] = (static_cast<std::uint64_t>(key) * key_unit_) + tag_ + position_;
      ++position_;
    }

   private:
    friend class Selection;
    std::uint64_t* words_ = nullptr;
    std::uint64_t tag_ = 0;
    std::size_t position_ = 0;
    std::uint64_t key_unit_ = 0;
  };

  /// For up to max_sorted_heads ports.
  Selection(std::size_t ports, std::pmr::memory_resource* memory);

  [[nodiscard]] const WordLayout& layout() const noexcept { return layout_; }
  /// One more than the highest position.
  [[nodiscard]] std::size_t positions() const noexcept { return words_.size(); }
  /// The batch size that stays in cache and still repays the work done for each port.
  static constexpr std::size_t best_size = 2048;

  /// Starts a batch of keys from `base` to `base + layout().widest_span()`.
  void start(std::int64_t base) noexcept {
    origin_ = WordLayout::bias - (static_cast<std::uint64_t>(base) << layout_.key_shift());
    run_count_ = 0;
    next_position_ = 1;
  }
  /// How many keys the next port may add.
  [[nodiscard]] std::size_t room() const noexcept {
    return next_position_ < last_position_ ? last_position_ - next_position_ : 0;
  }
  /// Ports must come in ascending order.
  [[nodiscard]] Packer open(std::uint32_t port) noexcept {
    Packer packer;
    packer.words_ = words_.data();
    packer.tag_ = origin_ + (std::uint64_t{port} << layout_.position_bits);
    packer.position_ = next_position_;
    packer.key_unit_ = std::uint64_t{1} << layout_.key_shift();
    return packer;
  }
  void close(const Packer& packer) noexcept {
    if (packer.position_ != next_position_) {
      words_[next_position_ - 1] = WordLayout::before_all;
      words_[packer.position_] = WordLayout::after_all;
      const auto end = static_cast<std::uint32_t>(packer.position_);
      runs_[run_count_++] = {next_position_, end};
      next_position_ = end + 2;
    }
  }

  /// The highest word that a key of that port can have.
  [[nodiscard]] std::uint64_t last_word(std::int64_t key, std::uint32_t port) const noexcept {
    return (static_cast<std::uint64_t>(key) << layout_.key_shift()) + origin_ +
           ((std::uint64_t{port} + 1) << layout_.position_bits) - 1;
  }
  /// Takes every word above `last` out of the batch.
  void trim(std::uint64_t last) noexcept;

  [[nodiscard]] std::span<const WordRun> runs() const noexcept {
    return {runs_.data(), run_count_};
  }
  [[nodiscard]] std::uint32_t port_of(WordRun run) const noexcept {
    return layout_.port(words_[run.begin]);
  }

  /// The batch's words in order.
  [[nodiscard]] std::span<const std::uint64_t> merge(Lookahead next = {}) noexcept;

  /// The mean length of a port's unbroken runs at the start of a merged batch.
  [[nodiscard]] std::size_t sample_run_length(std::span<const std::uint64_t> merged) const noexcept;

 private:
  std::pmr::vector<std::uint64_t> words_;
  std::pmr::vector<std::uint64_t> merged_;
  std::pmr::vector<WordRun> runs_;
  WordLayout layout_;
  std::uint64_t origin_ = 0;
  std::size_t run_count_ = 0;
  std::uint32_t next_position_ = 1;
  std::uint32_t last_position_;
};

}  // namespace tapeline::detail
