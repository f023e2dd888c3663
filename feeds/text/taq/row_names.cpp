#include "feeds/text/taq/row_names.hpp"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/symbols.hpp"
#include "feeds/text/trades/trade_rows.hpp"

namespace tapeline::feeds::taq {
namespace {

/// From A to Z. D is FINRA, whose facility is the venue.
constexpr std::array<std::string_view, 26> exchanges{
    "XASE", "XBOS", "XCIS", "",     "",     "TXSE", "24EQ", "EPRL", "XISE",
    "EDGA", "EDGX", "LTSE", "XCHI", "XNYS", "",     "ARCX", "XNAS", "",
    "",     "XNAS", "MEMX", "IEXG", "CBSX", "XPSX", "BATY", "BATS"};

std::string_view facility_called(std::string_view letter) noexcept {
  if (letter == "T" || letter == "Q") {
    return "FINN";
  }
  if (letter == "N") {
    return "FINY";
  }
  return letter == "B" ? "FINC" : "";
}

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
  std::string_view venue;
  if (exchange == "D") {
    venue = facility_called(table_->text_of(columns_.facility));
  } else if (exchange.size() == 1 && exchange.front() >= 'A' && exchange.front() <= 'Z') {
    venue = exchanges[static_cast<std::size_t>(exchange.front() - 'A')];
  }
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
