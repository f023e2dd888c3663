#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds::dbn {

/// The symbols that metadata gives to instrument ids, which are reused from day to day.
class DatedSymbols {
 public:
  /// Dates are YYYYMMDD; `end` is excluded. Where two overlap, the later one wins.
  void add(std::uint32_t id, std::uint32_t start, std::uint32_t end, std::string_view symbol);
  /// After the last add().
  void sort();
  /// Empty if there is none.
  [[nodiscard]] std::string_view find(std::uint32_t id, std::uint32_t date) const noexcept;

 private:
  // A day of options has a million and more, so they share one string.
  struct Interval {
    std::uint32_t id;
    std::uint32_t start;
    std::uint32_t end;
    std::uint32_t symbol_at;
    std::uint32_t symbol_size;
  };

  std::vector<Interval> intervals_;
  std::string symbols_;
};

/// Turns the ids in the records of one DBN stream into instruments, interning each once.
class Symbology {
 public:
  struct Found {
    std::uint32_t instrument = 0;
    bool has_symbol = false;
  };

  explicit Symbology(TradeOutlet& outlet, DatedSymbols dated = {}) noexcept
      : outlet_(&outlet), dated_(std::move(dated)) {}

  /// From a live stream. It holds from now on, whatever the metadata said.
  void rename(std::uint32_t id, std::string_view symbol);
  /// `time` must not be negative. `stream` is the outlet's, which stands for a schema.
  [[nodiscard]] Found find(std::uint32_t id, std::uint16_t publisher, std::uint32_t stream,
                           std::int64_t time);

 private:
  struct Interned {
    std::uint16_t publisher;
    std::uint32_t stream;
    std::uint32_t instrument;
  };
  struct Entry {
    std::string symbol;
    std::vector<Interned> interned;
    std::int32_t day = -1;  // On which the metadata gave it `symbol`.
    bool is_live = false;

    void set_symbol(std::string_view other);
  };

  TradeOutlet* outlet_;
  DatedSymbols dated_;
  std::unordered_map<std::uint32_t, Entry> entries_;
};

}  // namespace tapeline::feeds::dbn
