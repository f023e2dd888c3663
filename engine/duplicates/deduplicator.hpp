#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>

#include "engine/duplicates/deduplicating.hpp"
#include "engine/duplicates/displacer.hpp"
#include "engine/duplicates/recent_trades.hpp"
#include "engine/duplicates/stale_copies.hpp"

namespace tapeline::feeds {

/// Takes merged trades, and gives each of them once. It knows no graph, clock or thread.
class Deduplicator {
 public:
  /// Live, it allocates nothing while no more than this many trades are ready.
  static constexpr std::size_t usual_batch = 256;

  /// The table must outlive it.
  Deduplicator(const NameTable& names, DeduplicationOptions options);
  Deduplicator(const Deduplicator&) = delete;
  Deduplicator& operator=(const Deduplicator&) = delete;
  ~Deduplicator() = default;

  /// False if one trade fewer will now leave: this one, or the copy that it takes the place of.
  /// A direct and a consolidated copy may be paired later, and count in take_displaced() instead.
  bool take(const Trade& trade);
  /// How many of those have been left out since the last call.
  [[nodiscard]] std::uint64_t take_displaced() noexcept { return displacer_.take_left_out(); }
  /// As StaleCopies'. One that it does not absorb must then be given to take().
  [[nodiscard]] bool absorbs(const Trade& end) { return stale_copies_.absorbs(end); }
  void prefetch(const Trade& trade) const noexcept {
    tapeline::detail::prefetch_ahead(&names_->instrument(trade.instrument).channel, 0);
  }
  /// Live: whether the trade is past all earlier ones, and so no copy. It must then still be given
  /// to take(), but can be sent on first.
  [[nodiscard]] bool is_surely_new(const Trade& trade) const noexcept {
    return options_.mode == DeduplicationOptions::Mode::live && !StaleCopies::may_be_one(trade) &&
           recent_.is_past_all(trade) && displacer_.surely_passes(trade);
  }
  /// No later trade is before this time.
  void advance(std::int64_t ts_event);
  void finish() {
    release();
    stop_waiting();
  }
  /// As a Displacer's.
  [[nodiscard]] std::optional<std::int64_t> awaited() const noexcept {
    return displacer_.awaited();
  }
  void stop_waiting() noexcept { displacer_.stop_waiting(); }

  /// Trades that may leave, in order. Valid until another member is called.
  [[nodiscard]] std::span<const Trade> ready() const noexcept { return displacer_.ready(); }
  void drop(std::size_t oldest) noexcept { displacer_.drop(oldest); }

  [[nodiscard]] const DeduplicationCounts& counts() const noexcept { return counts_; }

 private:
  /// The held trade at `place` belongs before the one at `before`.
  struct Move {
    std::size_t place;
    std::size_t before;
  };

  [[nodiscard]] std::uint64_t stream_of(const Instrument& named) const noexcept;
  [[nodiscard]] bool is_covered(const Trade& trade, const Instrument& named);
  void meet_copy(const Trade& copy, std::uint64_t original);
  void keep_sequence(const Trade& copy, std::size_t original);
  void release();
  void apply_moves();

  const NameTable* names_;
  DeduplicationOptions options_;
  RecentTrades recent_;
  StaleCopies stale_copies_;
  std::optional<Coverage> coverage_;
  DeduplicationCounts counts_;
  Roles consolidated_roles_;
  Displacer displacer_;

  std::vector<Trade> trades_;                // Those of the instant that is held.
  std::vector<std::uint64_t> held_numbers_;  // RecentTrades::added() when each of them came.
  // The stream of a lone held trade with no seq. It can have a copy only in its own instant, and
  // most instants have one trade, so it is not added to `recent_` until a second comes.
  std::optional<std::uint64_t> unremembered_;
  // The held trades from here on are the latest stream's, since its last copy.
  std::size_t run_start_ = 0;
  std::uint64_t run_stream_ = 0;
  std::vector<Move> moves_;
};

}  // namespace tapeline::feeds
