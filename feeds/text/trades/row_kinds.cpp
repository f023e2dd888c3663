#include "feeds/text/trades/row_kinds.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/vocabulary.hpp"
#include "feeds/text/trades/trade_rows.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::string_view trade_words =
    " t trade trades match matched fill filled exec executed execution print last sale ";
constexpr std::string_view cross_words = " cross auction ";
constexpr std::string_view bust_words = " bust busted break broken ";
constexpr std::string_view cancel_words = " cancel canceled cancelled cancellation ";
constexpr std::string_view correction_words = " correction corrected correct ";
/// These may stand beside the words above. Any other, as in "trade summary", may undo them.
constexpr std::string_view harmless_words =
    " buy sell agg aggressor agressor on nb all regular block opening closing ";
constexpr std::string_view quote_words =
    " q quote quotes bid ask offer bbo nbbo book depth snapshot imbalance condition status halt "
    "heartbeat ";
constexpr std::string_view order_words = " order add added created received done ";
constexpr std::string_view order_change_words =
    " new open activate change changed modify modified replace replaced delete deleted ";

// A level of a book is removed by giving it no size.
bool removes_levels(const TableHead& head) {
  for (const std::size_t side : columns_for(head, Role::side)) {
    for (const std::size_t size : columns_for(head, Role::size)) {
      for (std::size_t row = 0; row < head.sample[side].size(); ++row) {
        const Parsed amount = parse_scaled(head.sample[size][row], 0, head.marks[size]);
        if (amount.ok() && amount.value == 0 &&
            is_among(" bid ask bids asks ", folded(head.sample[side][row]))) {
          return true;
        }
      }
    }
  }
  return false;
}

void refuse_order_book(const TableHead& head) {
  const std::vector<std::size_t> signs = columns_for(head, Role::book);
  if (!signs.empty() || removes_levels(head)) {
    throw line_error(
        head.header.input, head.header.line,
        fmt::format("this is an order book, since it has {}, and its rows are not trades. Pass "
                    "<<as=rows>>, or if some are trades, say which with ,where=CONDITION.",
                    signs.empty() ? "bids or asks of size 0" : head.header.listed(signs)));
  }
}

Side side_named_in(std::string_view text) {
  const bool buys = has_word(text, " buy ");
  if (buys == has_word(text, " sell ")) {
    return Side::unknown;
  }
  return buys ? Side::buy : Side::sell;
}

/// As where= needs it.
std::string in_backticks(const std::string& name) {
  const bool is_word = std::ranges::all_of(
      folded(name), [](char letter) { return (letter >= 'a' && letter <= 'z') || letter == '_'; });
  return is_word ? name : fmt::format("`{}`", name);
}

}  // namespace

RowKinds::RowKinds(TextTable& table)
    : table_(&table),
      has_databento_actions_(table.head().header.has("ts_event") &&
                             table.head().header.has("action")) {
  const TableHead& head = table.head();
  if (is_own_table(head.header)) {
    kinds_.push_back({head.header.find("kind", {})});
    return;
  }
  for (const std::size_t place : all_columns_for(head, Role::kind)) {
    KindColumn& column = kinds_.emplace_back(KindColumn{place, table.is_selected_by(place)});
    for (const std::string& text : head.sample[place]) {
      has_orders_ = meaning_of(column, text).event == Event::order || has_orders_;
    }
  }
  // A condition on other columns says nothing of kinds, but one on none, such as `true`, does.
  const auto is_selected = [&](std::size_t place) { return table.is_selected_by(place); };
  takes_unknown_kinds_ =
      table.options().where &&
      (std::ranges::any_of(kinds_, &KindColumn::is_selected) ||
       std::ranges::none_of(std::views::iota(std::size_t{0}, head.header.names.size()),
                            is_selected));
  corrections_ = columns_for(head, Role::correction);
  std::erase_if(corrections_, is_selected);
  if (kinds_.empty() && !table.options().where) {
    refuse_order_book(head);
  }
  has_bare_quotes_ = kinds_.empty() && !columns_for(head, Role::quote).empty();
}

std::vector<std::size_t> RowKinds::columns() const {
  std::vector<std::size_t> places;
  places.reserve(kinds_.size());
  for (const KindColumn& column : kinds_) {
    places.push_back(column.place);
  }
  return places;
}

RowKinds::Meaning RowKinds::meaning_of_words(std::string_view text) {
  std::vector<std::string> words = words_of(text);
  std::erase(words, "");
  // Each group is taken out as it is looked for, which leaves the words that are not known.
  const auto take = [&](std::string_view group) {
    return std::erase_if(words, [&](const std::string& word) { return is_among(group, word); }) > 0;
  };
  const bool crosses = take(cross_words);
  const bool trades = take(trade_words);
  if (take(order_words)) {
    return {trades ? Event::unknown : Event::order};
  }
  if (take(quote_words)) {
    return {trades ? Event::unknown : Event::quote};
  }
  if (take(order_change_words)) {
    return {trades || crosses ? Event::unknown : Event::order_or_unknown};
  }
  const Side side = side_named_in(text);
  const bool busts = take(bust_words);
  const bool cancels = take(cancel_words);
  const bool corrects = take(correction_words);
  take(harmless_words);
  if (!words.empty() || ((busts || cancels) && corrects)) {
    return {};
  }
  if (busts || cancels) {
    return {busts || trades || crosses ? Event::trade : Event::order_or_cancel, TradeKind::cancel,
            side};
  }
  if (corrects || crosses) {
    return {Event::trade, corrects ? TradeKind::correction : TradeKind::cross, side};
  }
  const bool is_trade = trades || side != Side::unknown || text.empty();
  return {is_trade ? Event::trade : Event::unknown, TradeKind::trade, side};
}

RowKinds::Meaning RowKinds::meaning_of(KindColumn& column, std::string_view text) const {
  for (const auto& [known, meaning] : column.known) {
    if (known == text) {
      return meaning;
    }
  }
  // Its F is the resting side of the T before it.
  const bool is_book_action = has_databento_actions_ && is_among(" A C M R F N ", text);
  const Meaning meaning = is_book_action ? Meaning{Event::order} : meaning_of_words(text);
  if (constexpr std::size_t most_known = 64; column.known.size() < most_known) {
    column.known.emplace_back(text, meaning);
  }
  return meaning;
}

RowKinds::Event RowKinds::settled(Event event) const noexcept {
  if (event == Event::order_or_cancel) {
    return has_orders_ ? Event::order : Event::trade;
  }
  if (event == Event::order_or_unknown) {
    return has_orders_ ? Event::order : Event::unknown;
  }
  return event;
}

bool RowKinds::read_columns(Trade& trade) {
  std::optional<std::size_t> unknown;
  for (KindColumn& column : kinds_) {
    const Meaning meaning = meaning_of(column, table_->text_of(column.place));
    const Event event = settled(meaning.event);
    has_orders_ = has_orders_ || event == Event::order;
    if ((event == Event::quote || event == Event::order) && !column.is_selected) {
      filter();
      return false;
    }
    if (event == Event::unknown && !takes_unknown_kinds_) {
      unknown = column.place;
    }
    if (meaning.kind != TradeKind::trade && trade.kind() != TradeKind::cancel) {
      trade.set_kind(meaning.kind);
    }
    if (meaning.side != Side::unknown) {
      trade.set_side(meaning.side);
    }
  }
  if (unknown) [[unlikely]] {
    table_->refuse_value(
        *unknown,
        fmt::format("{0} is not a kind of row that is known. Say which rows are trades, as in "
                    ",where=\"{1}='VALUE'\", or ,where=true if all are.",
                    excerpt(table_->text_of(unknown)),
                    in_backticks(table_->head().header.names[*unknown])));
    return false;
  }
  return has_no_correction();
}

bool RowKinds::has_no_correction() {
  const auto coded = std::ranges::find_if(corrections_, [&](std::size_t place) {
    const std::string_view code = table_->text_of(place);
    return code.find_first_not_of("0.") != std::string_view::npos && !stands_for_unknown(code) &&
           !is_among(" false f no n ", folded(code));
  });
  if (coded == corrections_.end()) [[likely]] {
    return true;
  }
  table_->refuse_value(
      *coded,
      fmt::format("{0} marks a cancel or a correction, and vendors' codes for those differ. "
                  "Say which rows are trades, as in ,where=\"{1}=0 or {1} is null\".",
                  excerpt(table_->text_of(*coded)),
                  in_backticks(table_->head().header.names[*coded])));
  return false;
}

bool RowKinds::filters_as_quote(const Trade& trade) {
  const bool is_quote = has_bare_quotes_ && trade.size == 0 &&
                        (trade.has(TradeFlag::no_price) || trade.knows(TradeField::size));
  if (is_quote) {
    filter();
  }
  return is_quote;
}

void RowKinds::filter() {
  if (!std::exchange(has_filtered_, true)) {
    table_->note("rows that are quotes or orders, and not trades, were filtered out.");
  }
  table_->filter_row();
}

}  // namespace tapeline::feeds
