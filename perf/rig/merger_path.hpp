#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <tapeline/core/merger.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::perf {

/// Tapeline as a path for the rig: the public Merger.
class MergerPath {
 public:
  explicit MergerPath(std::size_t ports) : MergerPath(MergeOptions{.ports = ports}) {}
  explicit MergerPath(const MergeOptions& options) : merger_(options) {
    for (std::size_t port = 0; port < options.ports; ++port) {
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
  void poll(Sink&& sink) {
    merger_.poll({}, sink);
  }
  [[nodiscard]] bool done() const noexcept { return merger_.done(); }

 private:
  using TradeMerger = Merger<Trade, &Trade::ts_event>;

  TradeMerger merger_;
  std::vector<TradeMerger::Port> ports_;
};

}  // namespace tapeline::perf
