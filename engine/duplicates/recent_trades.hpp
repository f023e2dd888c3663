#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

/// The latest trades, and which of them are copies of which. An original and its copies are all of
/// different streams, which is what makes the pairing one to one.
///
/// The trades are in a ring. Two hash indexes chain through it from the newest to the oldest, so a
/// trade is forgotten by being overwritten. A trade is looked up only if another stream has reached
/// its time, so one stream alone costs little more than the copy into the ring.
class RecentTrades {
 public:
  struct Options {
    /// How many trades it remembers, copies included. A power of two.
    std::size_t window = 0;
    /// It takes all its memory at once, and spreads its work evenly over the trades.
    bool is_live = false;
    /// Times never step back. All the trades of the latest instant are then remembered, even if
    /// they are more than `window`.
    bool is_sorted = false;
  };

  /// The table must outlive it.
  RecentTrades(const NameTable& names, Options options);

  /// How many trades have been added, which is the number that the next will have.
  /// Whether its time rules out that it is a copy of any so far.
  [[nodiscard]] bool is_past_all(const Trade& trade) const noexcept {
    return !trade.has(TradeFlag::time_inferred) && trade.ts_event > reached_.by_any();
  }

  [[nodiscard]] std::uint64_t added() const noexcept { return added_; }
  /// Adds a trade that has_a_number(). If it is a copy, returns the number of its original.
  std::optional<std::uint64_t> add(const Trade& trade, std::uint64_t stream);
  /// Whether another stream's copy of this trade may have been forgotten.
  [[nodiscard]] bool is_too_old(const Trade& trade, std::uint64_t stream) const noexcept {
    return !options_.is_sorted && trade.ts_event <= forgotten_.by_others_than(stream);
  }

 private:
  /// The low bits of a trade's number. One that is out of date may come to name another trade,
  /// which does no harm, since each candidate is compared in full.
  using Link = std::uint32_t;
  enum Index : std::uint8_t { by_message, by_content, indexes };

  struct Entry {
    Trade trade;
    std::uint64_t stream = 0;
    std::array<Link, indexes> older{};
    Link original = 0;   ///< Itself, unless it is a copy.
    Link next_copy = 0;  ///< An original and its copies form a circle.
  };

  /// The highest time that streams have reached.
  class HighWater {
   public:
    void raise(std::int64_t time, std::uint64_t stream) noexcept;
    [[nodiscard]] std::int64_t by_any() const noexcept { return first_; }
    [[nodiscard]] std::int64_t by_others_than(std::uint64_t stream) const noexcept {
      return stream == leader_ ? second_ : first_;
    }

   private:
    std::uint64_t leader_ = 0;
    std::int64_t first_ = std::numeric_limits<std::int64_t>::min();
    std::int64_t second_ = first_;  // Of any stream but the leader.
  };

  [[nodiscard]] Entry& at(std::uint64_t number) noexcept {
    return ring_[number & (ring_.size() - 1)];
  }
  /// 1 for the newest.
  [[nodiscard]] std::uint64_t age_of(Link link) const noexcept {
    return static_cast<Link>(added_ - link);
  }
  /// Null if the trade is not in that index.
  [[nodiscard]] Link* bucket_of(const Trade& trade, Index index) noexcept;
  [[nodiscard]] std::optional<std::uint64_t> find_original(const Trade& trade,
                                                           std::uint64_t stream) noexcept;
  [[nodiscard]] bool can_join(Link original, const Trade& trade, std::uint64_t stream) noexcept;
  void index_up_to(std::uint64_t end) noexcept;
  void make_room(const Trade& trade);
  void grow();
  void forget_index();
  void skip_to_instant(std::int64_t time) noexcept;

  const NameTable* names_;
  Options options_;
  std::vector<Entry> ring_;
  std::vector<Link> buckets_;  // Those of one index, and then those of the other.
  std::uint64_t oldest_ = 0;
  std::uint64_t indexed_ = 0;
  bool has_met_inferred_ = false;
  std::uint64_t added_ = 0;
  HighWater reached_;
  HighWater forgotten_;
};

}  // namespace tapeline::feeds
