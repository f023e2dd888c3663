#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "feeds/venues/pillar/directory.hpp"

namespace tapeline::feeds::pillar {

/// The seconds that messages of the Integrated feed leave out, from a channel's time references.
///
/// A reference names a partition of the matching engine, or in old captures a symbol, and does not
/// say which. A partition's number is one byte, so a greater one shows that they name symbols.
class SourceClock {
 public:
  explicit SourceClock(Directory& directory) noexcept : directory_(&directory) {}

  void set(std::uint32_t id, std::uint32_t second);
  /// A reference may have been missed.
  void forget() noexcept { ++era_; }
  /// A mapping on this channel has named this partition.
  void show_partition(std::uint8_t partition) noexcept {
    references_[partition].is_partition = true;
    shown_.add(partition);
  }

  /// The second of a message about this symbol, if it is known.
  [[nodiscard, gnu::always_inline]] std::optional<std::uint32_t> second_of(
      std::uint32_t index) noexcept {
    if (by_symbol_) [[unlikely]] {
      return second_by_symbol(index);
    }
    const std::optional<std::uint8_t> partition = directory_->partition_of(index);
    if (!partition) {
      return referred_.is_one() ? if_current(references_[referred_.latest()]) : std::nullopt;
    }
    // A symbol file covers every channel, so its partitions count only once they are met here.
    show_partition(*partition);
    const bool names_symbol = references_[*partition].era == 0 && index < references_.size() &&
                              !references_[index].is_partition;
    return if_current(references_[names_symbol ? index : *partition]);
  }
  /// Times rise within a partition, but not from one to another.
  [[nodiscard]] bool has_one_partition() const noexcept { return shown_.is_one() && !by_symbol_; }

 private:
  /// Tells whether all the numbers it has been given were the same.
  class Sameness {
   public:
    void add(std::uint32_t number) noexcept {
      varied_ = varied_ || (any_ && number != latest_);
      any_ = true;
      latest_ = number;
    }
    [[nodiscard]] bool is_one() const noexcept { return any_ && !varied_; }
    [[nodiscard]] std::uint32_t latest() const noexcept { return latest_; }

   private:
    std::uint32_t latest_ = 0;
    bool any_ = false;
    bool varied_ = false;
  };

  struct Reference {
    std::uint32_t second = 0;
    bool is_partition = false;
    std::uint64_t era = 0;  // 0 if there has been none.
  };

  [[nodiscard]] std::optional<std::uint32_t> if_current(const auto& reference) const noexcept {
    return reference.era == era_ ? std::optional(reference.second) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint32_t> second_by_symbol(std::uint32_t index) const noexcept;

  Directory* directory_;
  std::array<Reference, 256> references_{};  // Those with greater IDs are in the directory.
  std::uint64_t era_ = 1;
  Sameness referred_;
  Sameness shown_;
  bool by_symbol_ = false;
};

/// The time with these nanoseconds, less than a second, that is nearest to `sent`.
[[nodiscard]] std::int64_t nearest_time(std::uint32_t nanoseconds, std::int64_t sent) noexcept;

}  // namespace tapeline::feeds::pillar
