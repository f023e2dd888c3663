#include "feeds/venues/phlx/option_sales.hpp"

#include <cstdio>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::phlx {
namespace {

constexpr std::string_view venue = "XPHL";
constexpr std::int64_t price_unit = Trade::price_scale / 10'000;

/// OPRA's conditions for a report that takes back an earlier one.
constexpr bool cancels(char condition) noexcept {
  return condition == 'A' || condition == 'C' || condition == 'E' || condition == 'G';
}

}  // namespace

std::string_view OptionSales::Contract::occ_name(std::array<char, 24>& room) const {
  const std::string_view symbol = wire::text({root.data(), root.size()}, 0, root.size());
  const auto [year, month, day] = expiry;
  const bool fits = !symbol.empty() && (right == 'C' || right == 'P') && year < 100 &&
                    month < 100 && day < 100 && strike >= 0 && strike < 1'000'000'000 &&
                    strike % 10 == 0;
  if (!fits) {
    return {};
  }
  // Clang 19 cannot link fmt::format_to with a libfmt that g++ built, and fmt::format allocates.
  const int size = std::snprintf(room.data(), room.size(), "%-6.*s%02d%02d%02d%c%08d",
                                 static_cast<int>(symbol.size()), symbol.data(), year, month, day,
                                 right, static_cast<int>(strike / 10));
  return {room.data(), static_cast<std::size_t>(size)};
}

OptionSales::Contract OptionSales::Contract::in(Layout layout, std::string_view message) noexcept {
  const std::string_view body = message.substr(layout.body_at);
  const std::string_view terms = body.substr(4 + layout.root_width);
  Contract contract{.strike = layout.price_at(terms, 3),
                    .expiry = {wire::big<std::uint8_t>(terms, 0), wire::big<std::uint8_t>(terms, 1),
                               wire::big<std::uint8_t>(terms, 2)},
                    .right = terms[7]};
  body.copy(contract.root.data(), layout.root_width, 4);
  return contract;
}

std::string OptionSales::name_in(Layout layout, std::string_view message) {
  std::array<char, 24> room{};
  return std::string(Contract::in(layout, message).occ_name(room));
}

void OptionSales::list_option(std::string_view message) {
  const Contract contract = Contract::in(layout_, message);
  Listing& listing =
      listings_.on(date_->trading_day())[wire::big<std::uint32_t>(message, layout_.body_at)];
  if (listing.contract != contract) {
    listing = {contract};
  }
}

void OptionSales::prefetch(std::span<const std::string_view> messages) const noexcept {
  for (const std::string_view message : messages) {
    if (message.size() >= layout_.body_at + 4) {
      listings_.latest().prefetch(wire::big<std::uint32_t>(message, layout_.body_at));
    }
  }
}

void OptionSales::emit(const FeedMessage& source, Trade trade) {
  const std::string_view message = source.bytes();
  const std::string_view body = message.substr(layout_.body_at);
  const bool is_break = message[0] == 'X';
  const char condition = is_break ? '\0' : body[8];
  const std::string_view amounts = body.substr(is_break ? 8 : 9);
  identify(trade, wire::big<std::uint32_t>(body, 0));
  trade.trade_id = wire::big<std::uint32_t>(body, 4);
  trade.price = layout_.price_at(amounts, 0) * price_unit;
  trade.size = wire::big<std::uint32_t>(amounts, 4) * Trade::size_scale;
  trade.conditions = conditions_.of(condition, stream_);
  trade.set_kind(is_break || cancels(condition) ? TradeKind::cancel : TradeKind::trade);
  source.emit(trade);
}

// The other states are steps of an opening, or the close.
void OptionSales::trading_action(const FeedMessage& source) {
  const std::string_view message = source.bytes();
  const auto option = wire::big<std::uint32_t>(message, layout_.body_at);
  if (const char state = message[layout_.body_at + 4]; state == 'H' || state == 'T') {
    source.set_halted(option, state == 'H', {}, [&] {
      Trade named;
      identify(named, option);
      return named.instrument;
    });
  }
}

void OptionSales::quote(const FeedMessage& source, bool is_time_inferred) {
  const std::string_view message = source.bytes();
  const std::string_view terms = message.substr(layout_.body_at + 4);
  Trade named;
  Listing& listing = identify(named, wire::big<std::uint32_t>(message, layout_.body_at));
  const FeedBooks::Id book =
      listing.book ? *listing.book
                   : listing.book.emplace(books_->open(named.instrument, listing.is_named));
  if (message[0] != 'H') {
    apply_quote(*books_, book, message[0], terms, layout_.has_wide_quotes);
  } else if (terms[0] == 'H' || terms[0] == 'T') {
    books_->set_halted(book, FeedBooks::Halt::of_market, terms[0] == 'H');
  }
  if (const std::optional<std::int64_t> time = date_->instant()) {
    books_->complete(book, source.at(*time, is_time_inferred));
  }
}

void OptionSales::finish() const {
  if (lacks_directory_) {
    stream_.note(
        "options whose directory messages were missed are flagged no_symbol. To name them, read "
        "the "
        "day from its start, with no gaps.");
  }
  if (has_odd_terms_) {
    stream_.note("options whose terms no OCC name can hold are flagged no_symbol.");
  }
  if (stream_.trades_kept() > 0 && !stream_.venue()) {
    stream_.note(
        "the venue is taken to be XPHL, since Nasdaq's options exchanges share their layouts and "
        "no message names one. Add ,venue=XPHL to confirm it, or the MIC of another.");
  }
}

std::int64_t Layout::price_at(std::string_view message, std::size_t offset) const noexcept {
  return signed_prices ? std::int64_t{wire::big<std::int32_t>(message, offset)}
                       : std::int64_t{wire::big<std::uint32_t>(message, offset)};
}

OptionSales::Listing& OptionSales::identify(Trade& trade, std::uint32_t option) {
  Listing& listing = listings_.on(date_->trading_day())[option];
  if (!listing.instrument) {
    std::array<char, 24> room{};
    const std::string_view name = listing.contract.occ_name(room);
    listing.is_named = !name.empty();
    listing.instrument =
        listing.is_named ? stream_.instrument(venue, name) : stream_.unnamed(venue, option);
    (listing.contract == Contract{} ? lacks_directory_ : has_odd_terms_) |= !listing.is_named;
  }
  trade.instrument = *listing.instrument;
  trade.set(TradeFlag::no_symbol, !listing.is_named);
  return listing;
}

}  // namespace tapeline::feeds::phlx
