#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "feeds/io/input/resting_messages.hpp"
#include "feeds/io/input/served_stream.hpp"
#include "feeds/venues/cboe/messages.hpp"

namespace tapeline::feeds::cboe {

/// What a spin or a cut restates of a unit: its second, its symbols' statuses and its orders.
class Image final : public MarketImage {
 public:
  void add(std::string_view bytes) override;
  void prefetch(std::span<const std::string_view> messages) const noexcept override;
  /// Each order is an expanded add. Its price is 0 if a gap has put that in doubt.
  [[nodiscard]] std::vector<std::string> messages() const override;

  /// Messages were missed, which may have given a new second or any order a new price.
  void on_gap() noexcept;
  [[nodiscard]] std::optional<Symbol> symbol_of(std::uint64_t order) const noexcept;
  /// In ten-thousandths of a dollar, or 0 if the order is not known or its price is in doubt.
  [[nodiscard]] std::uint64_t price_of(std::uint64_t order) const noexcept;

 private:
  static constexpr std::size_t shares_at = 15;

  void apply_to_order(Message message);
  void put(Message cause, Side side, std::uint32_t shares, Symbol symbol, std::uint64_t price);
  [[nodiscard]] std::uint64_t sure_price_in(std::string_view stored) const noexcept;

  std::string second_;
  std::map<Symbol, std::string> statuses_;
  /// Each is an expanded add, and then the value that `gaps_` had when it was put.
  RestingMessages orders_{shares_at, std::endian::little};
  std::uint32_t gaps_ = 0;
};

}  // namespace tapeline::feeds::cboe
