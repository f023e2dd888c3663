#include "feeds/text/trades/side_column.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/value_shapes.hpp"
#include "feeds/text/trades/trade_rows.hpp"

namespace tapeline::feeds {

SideColumn::SideColumn(TextTable& table)
    : table_(&table), maker_columns_(columns_for(table.head(), Role::maker_side)) {
  const std::vector<std::string>& names = table.head().header.names;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (has_word(names[column], " buyer* isbuy* is ")) {
      flag_columns_.push_back(column);
    }
  }
  const TableOptions& options = table.options();
  column_ = options.side ? table.head().header.find(*options.side, "side=") : find(Role::side);
  if (!column_) {
    column_ = find(Role::maker_side);
  }
  is_makers_ = options.side_of ? options.side_of == SideOf::maker : column_ && seems_makers();
}

// A vendor's "direction" may be that of the price, which its values show.
std::optional<std::size_t> SideColumn::find(Role role) const {
  const TableHead& head = table_->head();
  std::vector<std::size_t> columns = all_columns_for(head, role);
  std::erase_if(columns, [&](std::size_t column) {
    return !suits(head.sample[column],
                  [&](const std::string& text) { return side_called(text, column).has_value(); });
  });
  if (columns.empty()) {
    return std::nullopt;
  }
  std::vector<std::size_t> best = columns_for(head, role);
  std::erase_if(best, [&](std::size_t column) { return std::ranges::count(columns, column) == 0; });
  if (best.size() > 1) {
    throw line_error(head.header.input, head.header.line,
                     fmt::format("more than one column could be the side: {}. Add ,side=COLUMN to "
                                 "the input.",
                                 head.header.listed(best)));
  }
  return columns.front();
}

// Coinbase's matches give the maker's side. Others who name both orders give the taker's.
bool SideColumn::seems_makers() const {
  const TableHead& head = table_->head();
  if (std::ranges::count(maker_columns_, *column_) > 0) {
    return true;
  }
  if (folded(head.header.names[*column_]) != "side") {
    return false;
  }
  const bool names_the_maker = !columns_for(head, Role::maker_order).empty();
  const auto has_orders_or_matches = [&](std::size_t kinds) {
    return std::ranges::any_of(head.sample[kinds], [](const std::string& kind) {
      return is_among(" match last_match received open done ", kind);
    });
  };
  if (head.header.has("product_id") &&
      (names_the_maker ||
       std::ranges::any_of(columns_for(head, Role::kind), has_orders_or_matches))) {
    return true;
  }
  if (!names_the_maker) {
    return false;
  }
  throw line_error(head.header.input, head.header.line,
                   "its rows name both orders, so the side could be that of either. Add "
                   ",side_of=taker or ,side_of=maker to the input.");
}

std::optional<Side> SideColumn::side_called(std::string_view text, std::size_t column) const {
  // Databento writes A for a seller, and N for neither.
  constexpr std::array<std::string_view, 6> buys{"b", "buy", "bid", "buyer", "bot", "bought"};
  constexpr std::array<std::string_view, 7> sells{"s", "sell", "a", "ask", "seller", "sld", "sold"};
  const std::string word = folded(text);
  if (std::ranges::find(buys, word) != buys.end()) {
    return Side::buy;
  }
  if (std::ranges::find(sells, word) != sells.end()) {
    return Side::sell;
  }
  // Only its name or the user can say that a flag or a sign tells of a buy.
  const bool is_flag = std::ranges::count(flag_columns_, column) > 0;
  if (is_flag || table_->options().side) {
    if (is_among(" true t 1 +1 ", word)) {
      return Side::buy;
    }
    if (is_among(" false f -1 ", word) || (is_flag && word == "0")) {
      return Side::sell;
    }
  }
  return word == "n" || word == "unknown" || stands_for_unknown(word) ? std::optional(Side::unknown)
                                                                      : std::nullopt;
}

bool SideColumn::read(Trade& trade) {
  if (const std::string_view text = table_->text_of(column_); !text.empty()) {
    const std::optional<Side> side = side_called(text, *column_);
    if (!side) [[unlikely]] {
      table_->refuse_value(
          *column_, fmt::format("{} is not B, S, buy or sell. Correct it, or pass <<as=rows>>.",
                                excerpt(text)));
      return false;
    }
    trade.set_side(*side);
  }
  if (is_makers_ && trade.side() != Side::unknown) {
    trade.set_side(trade.side() == Side::buy ? Side::sell : Side::buy);
  }
  return true;
}

}  // namespace tapeline::feeds
