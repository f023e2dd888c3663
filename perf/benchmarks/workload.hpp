#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include <tapeline/core/trade.hpp>

namespace tapeline::perf {

/// A sink whose result depends on every value and on their order.
struct Checksum {
  void operator()(std::int64_t key) noexcept { add(static_cast<std::uint64_t>(key)); }
  void operator()(const Trade& trade) noexcept { add(trade.trade_id); }
  void add(std::uint64_t value) noexcept { sum = std::rotl(sum, 7) + value; }
  friend bool operator==(Checksum, Checksum) = default;

  std::uint64_t sum = 0;
};

[[nodiscard]] inline Trade trade_at(std::int64_t time) noexcept {
  return {.ts_event = time, .ts_recv = time, .trade_id = static_cast<std::uint64_t>(time)};
}

/// One market's times, dealt to ports at random.
class Workload {
 public:
  /// A port keeps the turn for `mean_run` keys on average.
  Workload(std::size_t ports, std::size_t count, std::size_t mean_run)
      : keys_(ports), count_(count), mean_run_(mean_run) {}

  /// Makes keys that no branch predictor has seen, all later than the last.
  void renew() {
    for (auto& port : keys_) {
      port.clear();
    }
    expected_ = {};
    std::size_t port = 0;
    for (std::size_t made = 0; made < count_; ++made) {
      port = random_() % mean_run_ == 0 ? random_() % keys_.size() : port;
      time_ += 1 + static_cast<std::int64_t>(random_() % 2000);
      keys_[port].push_back(time_);
      expected_(time_);
    }
  }

  [[nodiscard]] const std::vector<std::vector<std::int64_t>>& keys() const { return keys_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::int64_t last_key() const { return time_; }
  [[nodiscard]] Checksum expected() const { return expected_; }

 private:
  std::vector<std::vector<std::int64_t>> keys_;
  std::size_t count_;
  std::size_t mean_run_;
  std::mt19937_64 random_{1};
  std::int64_t time_ = 1'700'000'000'000'000'000;
  Checksum expected_;
};

}  // namespace tapeline::perf
