#include "feeds/text/taq/row_names.hpp"

#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/sip_codes.hpp"
#include "feeds/io/input/symbols.hpp"
#include "feeds/text/trades/trade_rows.hpp"

namespace tapeline::feeds::taq {
namespace {

char letter_in(std::string_view field) noexcept { return field.size() == 1 ? field.front() : ' '; }

/// Such as `GOOG L`, which is GOOGL if Nasdaq lists it. Its test symbol ZXYZ.A does have the dot.
bool may_have_fifth_letter(std::string_view symbol) noexcept {
  return symbol.size() == 6 && symbol.find(' ') == 4 && symbol != "ZXYZ A";
}

}  // namespace

std::string_view RowNames::venue() {
  if (input_->options.venue) {
    return *input_->options.venue;
  }
  const std::string_view exchange = table_->text_of(columns_.exchange);
  const std::string_view venue =
      venue_of_participant(letter_in(exchange), letter_in(table_->text_of(columns_.facility)));
  if (venue.empty() && !exchange.empty()) [[unlikely]] {
    note_unknown(exchange);
    return exchange;
  }
  return venue;
}

void RowNames::note_unknown(std::string_view exchange) {
  if (!noted_exchanges_.contains(exchange)) {
    noted_exchanges_.emplace(exchange);
    input_->findings.note(
        at_line(table_->cursor().line()),
        fmt::format("the exchange {} {}, so it is kept as the venue.", excerpt(exchange),
                    exchange == "D" ? "has no known reporting facility beside it"
                                    : "is not one of TAQ's letters"));
  }
}

std::string_view RowNames::symbol() {
  const std::string_view root = table_->text_of(columns_.symbol);
  const std::string_view suffix = table_->text_of(columns_.suffix);
  const std::string_view source = table_->text_of(columns_.source);
  if (root != root_ || suffix != suffix_ || source != source_) {
    root_ = root;
    suffix_ = suffix;
    source_ = source;
    symbol_ = spell();
  }
  return symbol_;
}

std::string RowNames::spell() {
  std::string native = stands_for_unknown(suffix_) ? root_ : root_ + ' ' + suffix_;
  if (input_->options.native_symbols) {
    return native;
  }
  if (may_have_fifth_letter(native)) {
    if (source_ == "N") {
      native.erase(4, 1);
    } else if (!columns_.source && !std::exchange(noted_fifth_letter_, true)) {
      input_->findings.note(
          at_line(table_->cursor().line()),
          fmt::format("{} and others like it are spelled as a class of shares, {}. If Nasdaq lists "
                      "them, export TR_SOURCE too, and they will have five letters.",
                      excerpt(native), nasdaq_spelling(native)));
    }
  }
  return nasdaq_spelling(native);
}

}  // namespace tapeline::feeds::taq
