#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tapeline/core/trade.hpp>

#include "feeds/io/input/name_cache.hpp"
#include "feeds/io/input/trade_schema.hpp"
#include "feeds/text/table/table_reader.hpp"

namespace tapeline::feeds {

/// Whether it is an empty value, as R, data frames and databases write one.
[[nodiscard]] bool stands_for_unknown(std::string_view text);

/// What the readers of all tables of trades share. A value that a trade cannot hold exactly makes
/// a bad row.
class TradeRows : public TableReader<Trade> {
 public:
  [[nodiscard]] std::uint64_t line_of(std::uint64_t number) const noexcept final;

 protected:
  struct AmountColumns {
    std::size_t price = 0;
    int price_power = 0;  ///< Of ten, unless the user gives another.
    std::optional<std::size_t> size{};
  };

  /// The schema must outlive the reader.
  TradeRows(TextTable& table, std::uint32_t input, const TradeSchema& schema,
            FeedKind kind = FeedKind::unknown) noexcept
      : TableReader(table), input_(input), kind_(kind), schema_(&schema) {}

  [[nodiscard]] const TradeSchema& schema() const noexcept { return *schema_; }

  /// Filters the row, and returns false.
  bool leave_out() noexcept {
    table().filter_row();
    return false;
  }
  /// False if the row has been refused.
  [[nodiscard]] bool read_amounts(const AmountColumns& columns, Trade& trade);
  /// The same for a level of a book, whose size may be 0.
  [[nodiscard]] bool read_level(const AmountColumns& columns, PriceLevel& level);
  /// The same for one side of a quote, which is empty if it has no size.
  [[nodiscard]] bool read_side(const AmountColumns& columns, PriceLevel& side);
  /// Returns false.
  [[gnu::cold]] bool refuse_cell(std::size_t column, std::string_view expected);
  /// Names the row's instrument. The sooner that is, the less set_names() waits for memory.
  void name_instrument(std::string_view venue, std::string_view symbol);
  void set_names(Trade& trade, std::string_view conditions);

 private:
  /// From this trade on, each is on the next line.
  struct LineRun {
    std::uint64_t number = 0;
    std::uint64_t line = 0;
  };

  /// Reads the table's current row into a trade that knows nothing yet. False if the row has been
  /// filtered or refused.
  virtual bool read_row(Trade& trade) = 0;
  /// Called once, after the last row.
  virtual void end_rows() {}

  std::size_t take(std::span<Trade> trades) final;
  Parsed read_amount(std::size_t column, int places, std::string_view scale_option);
  Parsed read_unusual_amount(std::size_t column, int places, std::string_view scale_option);
  void remember_line();

  std::uint32_t input_;
  FeedKind kind_;
  const TradeSchema* schema_;
  bool ended_ = false;
  std::optional<Trade> latest_;  // If the schema wants to be told of its end.

  std::string room_for_name_;
  NameCache::Key name_{{}};  // The symbol, a byte that no UTF-8 holds, and the venue.
  std::size_t symbol_size_ = 0;
  NameCache known_instruments_;
  NameCache known_conditions_;
  std::deque<LineRun> lines_;
};

}  // namespace tapeline::feeds
