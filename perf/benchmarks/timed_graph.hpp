#pragma once

// The ends of a graph under measurement, and the trades that pass between them.

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/pinning/graph.hpp>

#include "perf/benchmarks/race.hpp"
#include "perf/benchmarks/workload.hpp"
#include "perf/rig/pass_on.hpp"

namespace tapeline::perf {

/// Trades in 500 symbols on four venues. A cycle of them stays in the L2 cache, as a decoder's
/// output would, and is too long for a branch predictor to learn.
class TradeCycle {
 public:
  static constexpr std::size_t count = 1U << 20U;
  static constexpr std::array<const char*, 4> venues{"XNYS", "XNAS", "XPSX", "IEXG"};

  void renew() {
    for (Trade& trade : trades_) {
      const std::string symbol = "S" + std::to_string(random_() % 500);
      trade = {.trade_id = random_(), .seq = random_() >> 1U};
      trade.instrument = names_.add_instrument(venues.at(random_() % 4), symbol, 0).value();
    }
  }

  [[nodiscard]] const Trade& operator[](std::size_t index) const noexcept {
    return trades_[index % length];
  }
  [[nodiscard]] const NameTable& names() const noexcept { return names_; }
  [[nodiscard]] Checksum expected(std::size_t copies = 1) const noexcept {
    Checksum checksum;
    for (std::size_t index = 0; index < count * copies; ++index) {
      checksum((*this)[index / copies]);
    }
    return checksum;
  }

 private:
  static constexpr std::size_t length = 8192;

  std::vector<Trade> trades_ = std::vector<Trade>(length);
  NameTable names_;
  std::mt19937_64 random_{1};
};

/// Runs from the source's first poll to the sink's end, and so leaves planning out.
class TimedGraph {
 public:
  explicit TimedGraph(const TradeCycle& trades)
      : trades_(&trades), input_(graph.source("in", std::make_unique<Feed>(*this))) {}

  [[nodiscard]] Stream<Trade> input() const noexcept { return input_; }

  /// Nanoseconds for each trade of the input, with the nodes fused into this many threads.
  double run(Stream<Trade> output, std::size_t threads, std::size_t copies = 1) {
    graph.sink("out", std::make_unique<Sum>(*this), output);
    graph.run(
        {.idle = Idle::spin, .fusion = {.scheme = FusionScheme::manual, .elements = threads}});
    verify(result_ == trades_->expected(copies));
    return static_cast<double>((end_ - start_).count()) / TradeCycle::count;
  }

  Graph graph;

 private:
  class Feed final : public Source<Trade> {
   public:
    explicit Feed(TimedGraph& owner) noexcept : owner_(&owner) {}

    Step poll(std::chrono::nanoseconds now, Output<Trade>& output) override {
      if (sent_ == 0) {
        owner_->start_ = now;
      }
      const TradeCycle& trades = *owner_->trades_;
      const std::size_t last = std::min(sent_ + output.room(), TradeCycle::count);
      for (std::size_t index = std::exchange(sent_, last); index < last; ++index) {
        output.emit(trades[index]);
      }
      return {.done = sent_ == TradeCycle::count};
    }

   private:
    TimedGraph* owner_;
    std::size_t sent_ = 0;
  };

  class Sum final : public Sink<Trade> {
   public:
    explicit Sum(TimedGraph& owner) noexcept : owner_(&owner) {}

    std::size_t push(std::span<const Item<Trade>> batch) override {
      Checksum checksum = checksum_;
      for (const Item<Trade>& item : batch) {
        checksum(item.value);
      }
      checksum_ = checksum;
      return batch.size();
    }
    bool finish() override {
      owner_->end_ = steady_now();
      owner_->result_ = checksum_;
      return true;
    }

   private:
    TimedGraph* owner_;
    Checksum checksum_;
  };

  const TradeCycle* trades_;
  Stream<Trade> input_;
  std::chrono::nanoseconds start_{};
  std::chrono::nanoseconds end_{};
  Checksum result_;
};

}  // namespace tapeline::perf
