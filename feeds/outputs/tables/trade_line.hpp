#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/outputs/tables/table_output.hpp"

namespace tapeline::feeds {

[[nodiscard]] std::vector<Column> typed_trade_columns();

/// A trade as a line of CSV with no line end, ready to be written.
struct TradeLine {
  const Trade* trade;
  std::string_view instrument;  ///< The venue and the symbol, as two fields.
  std::string_view conditions;
  std::uint32_t input;

  /// How many bytes put() needs, which is more than it keeps.
  [[nodiscard]] std::size_t room() const noexcept;
  /// Returns the end of the line.
  char* put(char* out) const noexcept;
  [[nodiscard]] std::string text() const;
};

/// Makes TradeLines, and checks and quotes each name only once.
class TradeSpeller {
 public:
  /// `names` must outlive it.
  explicit TradeSpeller(const NameTable& names) noexcept : names_(&names) {}

  /// Valid while `trade` is, until the next call.
  [[nodiscard]] TradeLine line_of(const Trade& trade);

 private:
  struct SpelledInstrument {
    std::string fields;
    std::uint32_t input = 0;
  };

  [[gnu::cold]] void learn_instrument(std::uint32_t number);
  [[gnu::cold]] void learn_conditions(std::uint16_t number);

  const NameTable* names_;
  // By number, and empty until first met.
  std::vector<SpelledInstrument> instruments_;
  std::vector<std::string> conditions_;
};

}  // namespace tapeline::feeds
