#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/item.hpp>

namespace tapeline {

/// A count that one thread writes and any thread reads. An update is a plain store to a cache
/// line of its own.
class alignas(cache_line) Counter {
 public:
  void add(std::uint64_t amount = 1) noexcept { set(value() + amount); }
  void set(std::uint64_t amount) noexcept { value_.store(amount, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t value() const noexcept {
    return value_.load(std::memory_order_relaxed);
  }

 private:
  std::atomic<std::uint64_t> value_{0};
};

/// The account of an operator or of a run.
struct Ledger {
  std::uint64_t in = 0;
  std::uint64_t out = 0;
  std::uint64_t filtered = 0;  ///< Left out on purpose.
  std::uint64_t rejected = 0;  ///< Sent to the error port, or refused where there is none.
  std::uint64_t dropped = 0;   ///< Lost to a full output.

  [[nodiscard]] constexpr bool balanced() const noexcept {
    return in == out + filtered + rejected + dropped;
  }
  constexpr Ledger& operator+=(const Ledger& other) noexcept {
    in += other.in;
    out += other.out;
    filtered += other.filtered;
    rejected += other.rejected;
    dropped += other.dropped;
    return *this;
  }
  friend constexpr bool operator==(const Ledger&, const Ledger&) = default;
};

/// Every counter of a run, by owner (an operator's name) and name.
///
/// Threads: any. It takes a lock, which using a Counter does not.
class CounterRegistry {
 public:
  struct Reading {
    std::string owner;
    std::string name;
    std::uint64_t value = 0;
  };

  CounterRegistry() = default;
  CounterRegistry(const CounterRegistry&) = delete;
  CounterRegistry& operator=(const CounterRegistry&) = delete;
  ~CounterRegistry() = default;

  /// The counter of that owner and name, made on first use. It lives as long as the registry.
  Counter& counter(std::string_view owner, std::string_view name);

  /// 0 for a counter that nobody made.
  [[nodiscard]] std::uint64_t value(std::string_view owner, std::string_view name) const noexcept;
  /// The sum over all owners.
  [[nodiscard]] std::uint64_t total(std::string_view name) const noexcept;
  [[nodiscard]] Ledger ledger(std::string_view owner) const noexcept;
  /// In the order they were made.
  [[nodiscard]] std::vector<Reading> read() const;

 private:
  struct Entry {
    std::string owner;
    std::string name;
    Counter counter;
  };
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::map<std::pair<std::string_view, std::string_view>, Counter*> index_;
};

}  // namespace tapeline
