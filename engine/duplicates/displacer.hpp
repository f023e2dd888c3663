#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include <boost/circular_buffer.hpp>

#include "engine/duplicates/deduplicating.hpp"
#include "engine/duplicates/unpaired_prints.hpp"

namespace tapeline::feeds {

/// Pairs consolidated trades with direct ones, one to one, and passes on all other records in their
/// order. A trade is left out only for a copy that has been seen, so none is lost when a feed is.
///
/// The direct copy is the better, unless it lacks a price or a symbol. The better copy stays if the
/// other has not left. So the worse one waits, with all that follows it, until its instant is over,
/// since a merge orders equal times by input.
class Displacer {
 public:
  /// The table and the counts must outlive it.
  Displacer(const NameTable& names, const DeduplicationOptions& options,
            const UnpairedPrints::StreamOf& stream_of, DeduplicationCounts& counts);

  void take(const Trade& record);
  /// For a trade that was left out as the duplicate of one that this has taken.
  void note_duplicate(const Trade& trade);
  /// From now on, for files whose coverage leaves some direct trades to be paired here.
  void pair_sales() noexcept { pairs_sales_ = true; }
  /// Whether take() would make this record ready at once.
  [[nodiscard]] bool surely_passes(const Trade& record) const noexcept;

  /// The instant whose better copies are being waited for.
  [[nodiscard]] std::optional<std::int64_t> awaited() const noexcept {
    return unpaired_ > 0 ? std::optional(awaited_) : std::nullopt;
  }
  void stop_waiting() noexcept;

  /// Records that may leave, in order. Valid until another member is called.
  [[nodiscard]] std::span<const Trade> ready() const noexcept {
    return std::span(records_).first(records_.size() - is_displaced_.size()).subspan(given_);
  }
  void drop(std::size_t oldest) noexcept;
  /// How many it has left out since the last call.
  [[nodiscard]] std::uint64_t take_left_out() noexcept;

 private:
  using Print = UnpairedPrints::Print;

  static constexpr std::size_t most_waiting = 4096;

  /// A direct trade that gave way, and the consolidated copy that stayed.
  struct StandIn {
    std::uint64_t direct_id = 0;
    std::uint64_t consolidated_id = 0;
    std::int64_t price = 0;
    std::int64_t size = 0;
    std::uint32_t instrument = 0;  ///< The copy's.
  };

  [[nodiscard]] Print print_of(const Trade& trade, Role role, FeedKind kind) const noexcept;
  [[nodiscard]] UnpairedPrints& prints_in(Role role) noexcept {
    return role == Role::sale ? sales_ : amendments_;
  }
  void remember_recorded(const Trade& trade);
  [[nodiscard]] std::optional<Print> pair(const Print& print);
  void take_direct(Trade trade, Role role, const Instrument& named);
  void add_stand_in(const Print& direct, const Print& consolidated);
  void name_stand_in(Trade& cancel) const;
  void take_consolidated(const Trade& trade, Role role, const Instrument& named);
  [[nodiscard]] bool is_waiting(std::uint64_t place) const noexcept;
  void wait_for_copy(const Trade& trade, bool is_worth_it);
  void end_wait_for(std::uint64_t place, bool is_displaced, std::uint64_t& count) noexcept;
  [[nodiscard]] bool has_consolidated_feed() const noexcept;
  [[nodiscard]] bool is_worth_waiting_for(const Trade& trade, const Instrument& named);
  void keep(const Trade& record);
  void leave_out(const Trade& trade, std::uint64_t& count) noexcept;

  const NameTable* names_;
  DeduplicationCounts* counts_;
  std::vector<bool> is_in_coverage_;
  bool pairs_sales_;
  bool waits_;
  bool is_live_;
  Roles roles_;
  UnpairedPrints sales_;
  UnpairedPrints amendments_;
  boost::circular_buffer<StandIn> stand_ins_;
  std::int64_t latest_consolidated_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t latest_restated_ = std::numeric_limits<std::int64_t>::min();  // By a direct feed.
  // Live only. The first is by a hash of the venue, and the second by instrument.
  std::vector<bool> has_direct_feed_;
  std::vector<bool> has_waited_;

  // Those that are ready, and then those that wait. A place counts all that were ever kept.
  std::vector<Trade> records_;
  std::vector<bool> is_displaced_;  // One for each that waits.
  std::size_t given_ = 0;
  std::uint64_t next_place_ = 0;
  std::size_t unpaired_ = 0;  // Of those that wait, the ones that a better copy may displace.
  std::int64_t awaited_ = 0;
  std::uint64_t left_out_ = 0;
};

}  // namespace tapeline::feeds
