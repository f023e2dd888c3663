#include "feeds/text/trades/quote_reader.hpp"

#include <algorithm>

#include <tapeline/feeds/record_words.hpp>

#include "feeds/text/columns/symbol_column.hpp"
#include "feeds/text/columns/vocabulary.hpp"
#include "feeds/text/trades/record_times.hpp"
#include "feeds/text/trades/trade_details.hpp"
#include "feeds/text/trades/trade_rows.hpp"

namespace tapeline::feeds {
namespace {

/// A source column may follow them.
bool has_just(const Header& header, std::span<const std::string_view> names) {
  return header.names.size() <= names.size() + 1 &&
         std::ranges::all_of(names, [&](std::string_view name) { return header.has(name); });
}

bool is_own_of_quotes(const Header& header) {
  return has_just(header, quote_columns) || has_just(header, nbbo_columns);
}

// With one column more, a vendor's trades could have the same names.
bool is_own_of_levels(const Header& header) {
  return has_just(header, level_columns) &&
         std::ranges::equal(std::span(header.names).first(level_columns.size()), level_columns) &&
         (header.names.size() == level_columns.size() || !is_known_name(header.names.back()));
}

class QuoteReader final : public TradeRows {
 public:
  QuoteReader(TextTable& table, std::uint32_t input, const TradeSchema& schema) noexcept
      : TradeRows(table, input, schema) {}

 private:
  void find_columns() override {
    const Header& header = table().head().header;
    const auto column = [&](std::string_view name) {
      return header.find(name, "a table of quotes");
    };
    const auto if_there = [&](std::string_view name) {
      return header.has(name) ? std::optional(column(name)) : std::nullopt;
    };
    if (is_own_of_levels(header)) {
      tag_ = RecordTag::level;
      side_ = column("side");
      bid_ = {.price = column("price"), .size = column("size")};
    } else {
      bid_ = {.price = column("bid"), .size = column("bid_size")};
      ask_ = {.price = column("ask"), .size = column("ask_size")};
      ask_venue_ = if_there("ask_venue");
      tag_ = ask_venue_ ? RecordTag::nbbo : RecordTag::quote;
    }
    venue_ = ask_venue_ ? column("bid_venue") : if_there("venue");
    seq_ = if_there("seq");
    const bool is_own = is_own_of_quotes(header) || tag_ == RecordTag::level;
    flags_ = is_own ? if_there("flags") : std::nullopt;
    times_.emplace(table(), schema().needs_ts_recv, is_own);
    symbols_.emplace(table(), !schema().selection.symbols.empty());
    if (!schema().needs_books()) {
      table().note(
          "it holds quotes, levels or the NBBO, which were filtered. Name those that you want with "
          "<<as>>.");
    }
  }

  bool read_row(Trade& record) override {
    const std::string_view symbol = symbols_->read();
    if (!schema().selection.keeps_symbol(symbol)) {
      return leave_out();
    }
    const std::optional<std::string>& venue = table().options().venue;
    name_instrument(venue && !ask_venue_ ? *venue : table().text_of(venue_), symbol);
    QuoteFlags flags;
    if (!times_->read(record) || !read_flags(flags) || !read_rest(record, flags)) {
      return false;
    }
    set_names(record, table().text_of(ask_venue_));
    return schema().keeps_time_of(record) || leave_out();
  }

  /// The record has its times.
  bool read_rest(Trade& record, QuoteFlags flags) {
    const std::int64_t ts_event = record.ts_event;
    const auto ts_recv =
        record.knows(TradeField::ts_recv) ? std::optional(record.ts_recv) : std::nullopt;
    const std::optional<std::uint64_t> seq = parse_count(table().text_of(seq_));
    if (!seq && !stands_for_unknown(table().text_of(seq_))) {
      return refuse_cell(*seq_, "a whole number in digits");
    }
    PriceLevel bid;
    PriceLevel ask;
    if (tag_ == RecordTag::level) {
      const std::string_view side = table().text_of(side_);
      if (side != side_words[1] && side != side_words[2]) {
        return refuse_cell(side_, "B or S");
      }
      if (!read_level(bid_, bid)) {
        return false;
      }
      record = record_of(Level{ts_event, ts_recv, side == side_words[1] ? Side::buy : Side::sell,
                               bid.price, bid.size, seq, 0, flags});
      return true;
    }
    if (!read_side(bid_, bid) || !read_side(ask_, ask)) {
      return false;
    }
    if (tag_ == RecordTag::quote && seq > Quote::highest_seq) {
      return refuse_cell(*seq_, "below 2^48, as a quote's seq is");
    }
    record = tag_ == RecordTag::nbbo ? record_of(Nbbo{ts_event, ts_recv, bid, ask, 0, 0, flags})
                                     : record_of(Quote{ts_event, ts_recv, bid, ask, seq, 0, flags});
    return true;
  }

  bool read_flags(QuoteFlags& flags) {
    const std::string_view text = table().text_of(flags_);
    const std::optional<unsigned> bits = text.empty() ? 0 : parse_flags(text, quote_flag_words);
    flags = QuoteFlags(bits.value_or(0));
    return bits || refuse_cell(*flags_, "a list of flags such as gap|stale");
  }

  RecordTag tag_ = RecordTag::quote;
  std::optional<RecordTimes> times_;
  std::optional<SymbolColumn> symbols_;
  AmountColumns bid_;  // Or a level.
  AmountColumns ask_;
  std::size_t side_ = 0;
  std::optional<std::size_t> venue_;  // Or that of the best bid.
  std::optional<std::size_t> ask_venue_;
  std::optional<std::size_t> seq_;
  std::optional<std::size_t> flags_;
};

}  // namespace

bool holds_quotes(const TextTable& table, Kinds wanted) {
  if (!table.has_head()) {
    return !wanted.trades;  // A pipe has said nothing yet.
  }
  const Header& header = table.head().header;
  if (table.options().price) {
    return false;
  }
  return is_own_of_quotes(header) || is_own_of_levels(header) ||
         (!wanted.are_trades_alone() && header.has("bid") && header.has("ask") &&
          (!wanted.trades || columns_for(table.head(), Role::price).empty()) &&
          !is_own_table(header));
}

std::unique_ptr<TableReader<Trade>> open_quote_table(TextTable& table, std::uint32_t input,
                                                     const TradeSchema& schema) {
  return std::make_unique<QuoteReader>(table, input, schema);
}

}  // namespace tapeline::feeds
