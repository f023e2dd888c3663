#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/engine/quantities.hpp>
#include <tapeline/feeds/record_words.hpp>

#include "feeds/text/table/csv_record.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::engine {

/// A trade's group, by its names and not their numbers, which also tell inputs apart.
class TradeGroup {
 public:
  TradeGroup(const std::vector<std::string>& columns, const NameTable& names) : names_(&names) {
    fields_.reserve(columns.size());
    for (const std::string& column : columns) {
      fields_.push_back(parse_choice<Field>("<<group-by>>", feeds::folded(column),
                                            {{"symbol", Field::symbol},
                                             {"venue", Field::venue},
                                             {"side", Field::side},
                                             {"kind", Field::kind},
                                             {"conditions", Field::conditions}}));
    }
  }

  std::string_view operator()(const Trade& trade) {
    text_.clear();
    for (const Field field : fields_) {
      feeds::append_csv_field(text_, text_of(trade, field));
    }
    return text_;
  }

 private:
  enum class Field : std::uint8_t { symbol, venue, side, kind, conditions };

  [[nodiscard]] std::string_view text_of(const Trade& trade, Field field) const noexcept {
    switch (field) {
      case Field::symbol:
        return names_->instrument(trade.instrument).symbol;
      case Field::venue:
        return names_->instrument(trade.instrument).venue;
      case Field::side:
        return feeds::side_word(trade);
      case Field::kind:
        return feeds::kind_word(trade);
      default:
        return names_->conditions(trade.is_trade() ? trade.conditions : 0);
    }
  }

  const NameTable* names_;
  std::vector<Field> fields_;
  std::string text_;
};

}  // namespace tapeline::engine
