#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/trade.hpp>

#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// Tells a table's trades from its quotes, orders and cancels, by the columns that say so. What it
/// does not understand is a bad row, unless where= has chosen it.
class RowKinds {
 public:
  /// The table must outlive it, and still have its sample. Throws if it is an order book.
  explicit RowKinds(TextTable& table);

  /// Sets the kind, and any side that goes with it. False if the row has been filtered or refused.
  [[nodiscard]] bool read(Trade& trade) {
    return (kinds_.empty() && corrections_.empty()) || read_columns(trade);
  }
  /// Filters the row if it has neither a kind nor a size, and so only moves the quote beside it.
  [[nodiscard]] bool filters_as_quote(const Trade& trade);

  [[nodiscard]] std::vector<std::size_t> columns() const;

 private:
  enum class Event : std::uint8_t {
    trade,
    quote,  ///< Or a status.
    order,
    order_or_cancel,   ///< "cancel", which is an order's in a table that has orders.
    order_or_unknown,  ///< "delete" or "open", which are understood only in such a table.
    unknown,
  };
  struct Meaning {
    Event event = Event::unknown;
    TradeKind kind = TradeKind::trade;
    Side side = Side::unknown;
  };
  struct KindColumn {
    std::size_t place = 0;
    bool is_selected = false;  // where= reads it.
    std::vector<std::pair<std::string, Meaning>> known{};
  };

  [[nodiscard]] static Meaning meaning_of_words(std::string_view text);
  [[nodiscard]] Meaning meaning_of(KindColumn& column, std::string_view text) const;
  [[nodiscard]] Event settled(Event event) const noexcept;
  [[nodiscard]] bool read_columns(Trade& trade);
  [[nodiscard]] bool has_no_correction();
  void filter();

  TextTable* table_;
  std::vector<KindColumn> kinds_;
  std::vector<std::size_t> corrections_;
  bool has_databento_actions_;
  bool takes_unknown_kinds_ = false;
  bool has_bare_quotes_ = false;
  bool has_orders_ = false;
  bool has_filtered_ = false;
};

}  // namespace tapeline::feeds
