#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <tapeline/core/merger.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/perf/ticks.hpp>

namespace tapeline::perf {

/// Tapeline as a path for the rig: the public Merger. With a hold, its clock counts ticks.
template <bool HasHold = false>
class MergerPath {
 public:
  explicit MergerPath(std::size_t ports, std::int64_t hold = 0)
      : merger_({.ports = ports, .max_hold = HasHold ? std::optional(Ticks(hold)) : std::nullopt}) {
    for (std::size_t port = 0; port < ports; ++port) {
      ports_.push_back(merger_.port(port));
    }
  }

  bool try_push(std::uint32_t port, const Trade& trade) noexcept {
    return ports_[port].try_push(trade);
  }
  std::size_t try_push(std::uint32_t port, std::span<const Trade> trades) noexcept {
    return ports_[port].try_push(trades);
  }
  void close(std::uint32_t port) noexcept { ports_[port].close(); }
  void close() noexcept {
    for (const auto& port : ports_) {
      port.close();
    }
  }

  template <class Sink>
  void poll(Sink&& sink, std::size_t limit = unlimited) {
    if constexpr (HasHold) {
      const auto flag_and_pass = [&sink](Trade trade, Origin from) {
        trade.set(TradeFlag::late, from.late);
        sink(trade);
      };
      merger_.poll(Ticks(ticks()), flag_and_pass, limit);
    } else {
      merger_.poll({}, sink, limit);
    }
  }
  [[nodiscard]] bool done() const noexcept { return merger_.done(); }

 private:
  using Ticks = std::chrono::nanoseconds;
  using TradeMerger = std::conditional_t<HasHold, Merger<Trade, &Trade::ts_event, &Trade::ts_recv>,
                                         Merger<Trade, &Trade::ts_event>>;

  TradeMerger merger_;
  std::vector<typename TradeMerger::Port> ports_;
};

}  // namespace tapeline::perf
