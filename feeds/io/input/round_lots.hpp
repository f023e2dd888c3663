#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <tapeline/core/names.hpp>

#include "feeds/io/bytes/zeroed_pages.hpp"

namespace tapeline::feeds {

/// The round lot of each symbol, as the user gave it or as any input's directory did.
///
/// Threads: any. Nothing takes a lock.
class RoundLots {
 public:
  static constexpr std::uint32_t usual = 100;

  /// As NameTable's.
  void reserve() { symbols_.reserve(); }

  /// No directory changes it.
  void give(std::string_view symbol, std::uint32_t lot) { store(symbol, &Lots::given, lot); }
  void learn(std::string_view symbol, std::uint32_t lot) {
    if (!is_settled_) {
      store(symbol, &Lots::learnt, lot);
    }
  }
  /// Files are read side by side, so what one teaches must be known before another begins.
  void settle() noexcept { is_settled_ = true; }

  /// `own` is that of the stream which asks, or 0.
  [[nodiscard]] std::optional<std::uint32_t> of(std::string_view symbol, std::uint32_t own) {
    const auto load = [](std::uint32_t& lot) {
      return std::atomic_ref(lot).load(std::memory_order_relaxed);
    };
    Lots unknown;
    Lots* const found = count() == 0 ? nullptr : find(symbol);
    Lots& lots = found != nullptr ? *found : unknown;
    for (const std::uint32_t lot : {load(lots.given), own, load(lots.learnt)}) {
      if (lot != 0) {
        return lot;
      }
    }
    return std::nullopt;
  }

  /// How many times it has been told of one.
  [[nodiscard]] std::uint64_t count() const noexcept {
    return count_.load(std::memory_order_relaxed);
  }

 private:
  struct Lots {
    std::uint32_t given = 0;
    std::uint32_t learnt = 0;
  };

  [[nodiscard]] Lots* find(std::string_view symbol) {
    const std::optional<std::uint32_t> number = symbols_.add_instrument({}, symbol, 0);
    return number
               ? &std::span(static_cast<Lots*>(lots_.data()), NameTable::max_instruments)[*number]
               : nullptr;
  }

  void store(std::string_view symbol, std::uint32_t Lots::* which, std::uint32_t lot) {
    if (Lots* const lots = find(symbol)) {
      std::atomic_ref(lots->*which).store(lot, std::memory_order_relaxed);
      count_.fetch_add(1, std::memory_order_relaxed);
    }
  }

  NameTable symbols_;
  ZeroedPages lots_{NameTable::max_instruments * sizeof(Lots)};  // By the symbols' numbers.
  std::atomic<std::uint64_t> count_{0};
  bool is_settled_ = false;
};

}  // namespace tapeline::feeds
