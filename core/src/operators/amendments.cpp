#include "amendments.hpp"

namespace tapeline::detail {
namespace {

/// A correction may be a cancel and a new trade, which can have the old one's id and time.
bool are_one_message(const Trade& a, const Trade& b) noexcept {
  return a.seq != 0 && a.seq == b.seq && a.knows(TradeField::ts_recv) && a.ts_recv == b.ts_recv &&
         a.ts_event != b.ts_event;
}

bool has_terms_of(const Trade& cancel, const Trade& trade) noexcept {
  const bool have_prices = !cancel.has(TradeFlag::no_price) && !trade.has(TradeFlag::no_price);
  const bool have_sizes = cancel.knows(TradeField::size) && trade.knows(TradeField::size);
  return (!have_prices || cancel.price == trade.price) &&
         (!have_sizes || cancel.size == trade.size) &&
         (id_of(cancel) != 0 || (have_prices && have_sizes));
}

// NYSE numbers its crosses apart from its trades, and restates only their size.
bool can_correct(const Trade& correction, const Trade& trade) noexcept {
  return id_of(correction) != 0 &&
         (!correction.has(TradeFlag::no_price) || trade.kind() == TradeKind::cross);
}

bool is_named_by(const Trade& amendment, const Trade& trade, const NameTable& names) noexcept {
  if (id_of(amendment) != id_of(trade) || are_one_message(amendment, trade)) {
    return false;
  }
  const Instrument& ours = names.instrument(amendment.instrument);
  const Instrument& theirs = names.instrument(trade.instrument);
  return (amendment.kind() == TradeKind::cancel ? has_terms_of(amendment, trade)
                                                : can_correct(amendment, trade)) &&
         ours.venue == theirs.venue && ours.symbol == theirs.symbol;
}

void correct(Trade& trade, const Trade& correction) noexcept {
  if (!correction.has(TradeFlag::no_price)) {
    trade.price = correction.price;
    trade.set(TradeFlag::no_price, false);
  }
  if (correction.knows(TradeField::size)) {
    trade.size = correction.size;
    trade.set_known(TradeField::size, true);
  }
  if (correction.conditions != 0) {
    trade.conditions = correction.conditions;
  }
}

}  // namespace

bool amend_latest(std::span<std::optional<Trade>> trades, const Trade& amendment,
                  const NameTable& names) noexcept {
  for (std::size_t place = trades.size(); place-- > 0;) {
    std::optional<Trade>& trade = trades[place];
    if (trade && is_named_by(amendment, *trade, names)) {
      amendment.kind() == TradeKind::cancel ? trade.reset() : correct(*trade, amendment);
      return true;
    }
  }
  return false;
}

}  // namespace tapeline::detail
