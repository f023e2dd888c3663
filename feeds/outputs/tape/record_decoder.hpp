#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/trade.hpp>

#include "feeds/io/input/name_cache.hpp"
#include "feeds/outputs/tape/records.hpp"

namespace tapeline::feeds::tape {

/// Gives names the numbers that a Trade holds. It is asked once for each, but for a status's.
struct Naming {
  std::function<std::uint32_t(std::string_view venue, std::string_view symbol, FeedChannel channel)>
      instrument;
  std::function<std::uint16_t(std::string_view text)> conditions;
};

/// Reads runs of records, which may be any bytes at all. It skips kinds that it does not know, and
/// what follows the fields that it knows.
class RecordDecoder {
 public:
  explicit RecordDecoder(Naming naming) noexcept : naming_(std::move(naming)) {}

  /// Returns how many records the run has, or nothing if one is malformed.
  [[nodiscard]] std::optional<std::size_t> decode(std::string_view run);
  /// The same for its statuses alone. It names nothing else, and gives no trades.
  [[nodiscard]] std::optional<std::size_t> decode_statuses(std::string_view run);

  /// Those of the last run, if it was sound. Its quotes, levels and NBBO count among its trades.
  [[nodiscard]] std::span<const Trade> trades() const noexcept { return trades_; }
  [[nodiscard]] std::span<const Status> statuses() const noexcept { return statuses_; }
  /// How many of the run's trades come before that status.
  [[nodiscard]] std::size_t place_of(std::size_t status) const noexcept { return places_[status]; }

  /// Each instrument will be asked for again.
  void forget_instruments() { known_instruments_ = {}; }

 private:
  template <bool wants_trades>
  [[nodiscard]] std::optional<std::size_t> walk(std::string_view run);
  bool add_trade(std::string_view body, std::size_t readable);
  bool add_sides(RecordKind kind, std::string_view body, std::size_t readable);
  void add_instrument(std::string_view body);
  [[nodiscard]] bool number_instruments();
  [[nodiscard]] std::optional<std::uint32_t> learn_instrument(const NameCache::Key& body);
  bool add_conditions(std::string_view body);
  void add_status(RecordKind kind, std::string_view body);

  Naming naming_;
  NameCache known_instruments_;
  NameCache known_conditions_;

  // By an instrument's index in the run, which its trades hold until the end of the run.
  std::vector<NameCache::Key> bodies_;
  std::vector<LastValues> last_values_;
  std::vector<std::uint32_t> instruments_;
  std::vector<std::uint16_t> conditions_;
  std::uint64_t ts_event_ = 0;
  std::vector<Trade> trades_;
  std::vector<Status> statuses_;
  std::vector<std::size_t> places_;
};

}  // namespace tapeline::feeds::tape
