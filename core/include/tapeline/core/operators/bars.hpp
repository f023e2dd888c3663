#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <tapeline/core/bar.hpp>
#include <tapeline/core/busts.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline {

/// A trade's time, unless it is flagged as bad. It suits a Heartbeat.
struct TradeTime {
  std::int64_t Trade::* key = &Trade::ts_event;

  [[nodiscard]] std::optional<std::int64_t> operator()(const Trade& trade) const noexcept {
    return trade.has(TradeFlag::bad_time) ? std::nullopt : std::optional(trade.*key);
  }
};

/// The order in which bars leave. It suits SortBetweenMarks.
struct BarPlace {
  [[nodiscard]] std::pair<std::int64_t, std::string_view> operator()(
      const Bar& bar) const noexcept {
    return {bar.time, bar.symbol};
  }
};

struct BarOptions {
  /// What each trade may set. If empty, every trade sets everything.
  std::function<Eligibility(const Trade&)> eligibility{};
  /// Those of the whole stream, settled before its first record comes. If null, a cancel or a
  /// correction counts only while its trade's bar is open, and is otherwise rejected.
  std::shared_ptr<const Busts> busts{};
};

/// Makes a bar for each symbol that trades in each interval, from priced trades and crosses; other
/// records are filtered. When a trade or a mark passes an interval's end, its bars leave by symbol,
/// followed by a mark. A trade for an interval that has closed is rejected.
///
/// It counts the trades that went into bars as `in_bars`. It allocates for a new symbol. Without
/// BarOptions::busts it also keeps the open interval's trades, in room that it uses again.
class Bars final : public Operator<Trade, Bar> {
 public:
  /// `names` must outlive it. Intervals count from 1970 UTC. Throws std::invalid_argument.
  Bars(std::chrono::nanoseconds interval, const NameTable& names, TradeTime time_of = {},
       BarOptions options = {});
  Bars(const Bars&) = delete;
  Bars& operator=(const Bars&) = delete;
  ~Bars() override;

  void open(const Context& context) override;
  std::size_t push(std::size_t input, std::span<const Item<Trade>> batch,
                   Output<Bar>& output) override;
  bool progress(std::size_t input, Mark mark, Output<Bar>& output) override;
  bool finish(std::size_t input, Output<Bar>& output) override;

  [[nodiscard]] bool is_keyed() const noexcept override { return true; }
  void hand_over(Successors<Trade>& successors) override;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline
