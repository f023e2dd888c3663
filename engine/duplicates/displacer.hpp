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
/// The direct copy stays, unless the consolidated one has left. That one waits, with all that
/// follows it, until its instant is over, since a merge orders equal times by input.
class Displacer {
 public:
  /// The table and the counts must outlive it.
  Displacer(const NameTable& names, const DeduplicationOptions& options,
            const UnpairedPrints::StreamOf& stream_of, DeduplicationCounts& counts);

  void take(const Trade& record);
  /// Whether take() would make this record ready at once.
  [[nodiscard]] bool surely_passes(const Trade& record) const noexcept;

  /// The instant whose direct trades are being waited for.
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

  /// A direct trade that came too late, and the id of the consolidated copy that stayed.
  struct StandIn {
    std::uint64_t direct_id = 0;
    std::uint64_t consolidated_id = 0;
    std::int64_t size = 0;
    std::uint32_t instrument = 0;
  };

  [[nodiscard]] std::optional<Print> pair(const Trade& trade, Role role, bool is_consolidated);
  void take_direct(Trade trade, Role role, const Instrument& named);
  void name_stand_in(Trade& cancel) const noexcept;
  void take_consolidated(const Trade& trade, Role role, const Instrument& named);
  [[nodiscard]] bool is_waiting(std::uint64_t place) const noexcept;
  void displace_waiting(std::uint64_t place) noexcept;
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
  // Live only. The first is by a hash of the venue, and the second by instrument.
  std::vector<bool> has_direct_feed_;
  std::vector<bool> has_waited_;

  // Those that are ready, and then those that wait. A place counts all that were ever kept.
  std::vector<Trade> records_;
  std::vector<bool> is_displaced_;  // One for each that waits.
  std::size_t given_ = 0;
  std::uint64_t next_place_ = 0;
  std::size_t unpaired_ = 0;  // Consolidated trades among those that wait.
  std::int64_t awaited_ = 0;
  std::uint64_t left_out_ = 0;
};

}  // namespace tapeline::feeds
