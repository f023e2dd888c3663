#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <tapeline/core/names.hpp>

#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

/// The symbols that a stream has carried, for a transport whose resent packets show their channel
/// in no other way. It may forget a quiet symbol, which only leaves a gap unfilled.
class CarriedSymbols {
 public:
  explicit CarriedSymbols(const Transport& transport)
      : symbol_in_(transport.symbol_in), hashes_(symbol_in_ != nullptr ? slots : 0) {}

  void add(std::span<const std::string_view> messages) noexcept {
    if (symbol_in_ == nullptr) {
      return;
    }
    for (const std::string_view message : messages) {
      const std::int64_t hash = hash_of(symbol_in_(message));
      hashes_[slot_of(hash)] = hash;
    }
  }

  /// Whether these may be taken for the stream's own. They always may on another transport.
  [[nodiscard]] bool admits(std::span<const std::string_view> messages) const noexcept {
    return symbol_in_ == nullptr || std::ranges::any_of(messages, [this](std::string_view message) {
             const std::string_view symbol = symbol_in_(message);
             const std::int64_t hash = hash_of(symbol);
             return !symbol.empty() && hashes_[slot_of(hash)] == hash;
           });
  }

 private:
  static constexpr std::size_t slots = std::size_t{1} << 14U;

  [[nodiscard]] static std::size_t slot_of(std::int64_t hash) noexcept {
    return static_cast<std::size_t>(hash) % slots;
  }

  decltype(Transport::symbol_in) symbol_in_;
  std::vector<std::int64_t> hashes_;
};

}  // namespace tapeline::feeds
