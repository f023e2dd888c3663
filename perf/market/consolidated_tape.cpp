#include "perf/market/consolidated_tape.hpp"

#include <algorithm>
#include <utility>

namespace tapeline::market {
namespace {

constexpr std::uint32_t one_share = 1'000'000;

// The first four have NYSE's own symbols.
bool is_on_utp(std::size_t listing) noexcept { return listing >= 4 && listing % 2 == 0; }

}  // namespace

ConsolidatedTape::ConsolidatedTape(std::span<const Listing> listings, const Clock& clock,
                                   Stream& stream, Random random)
    : stream_(&stream),
      is_utp_(stream.channel().venue == Venue::utdf),
      feed_(make_consolidated_feed(clock, stream)),
      random_(random) {
  for (std::size_t index = 0; index < listings.size(); ++index) {
    if (is_on_utp(index) == is_utp_) {
      by_symbol_[listings[index].symbol] = listings_.emplace_back(&listings[index]);
    }
  }
}

void ConsolidatedTape::repeat(Venue venue, const Print& print) {
  const auto found = by_symbol_.find(print.symbol);
  if (found == by_symbol_.end() || !print.price || !print.size) {
    return;
  }
  // A tape numbers each venue's reports in its own way.
  SaleReport sale{.listing = found->second,
                  .participant = facts_of(venue).participant,
                  .id = (print.id % 1'000'000'000'000) * 2 + (print.kind == "cross" ? 1 : 0),
                  .price = *print.price,
                  .volume = std::uint64_t{*print.size} * one_share,
                  .conditions = conditions_of(*print.size < found->second->round_lot)};
  if (print.kind == "cross") {
    sale.conditions = is_utp_ ? "@O X" : " O  ";
  }
  if (print.is_corrected) {
    corrected_ = sale;
  } else if (const std::optional<SaleReport> old = std::exchange(corrected_, std::nullopt)) {
    feed_->correct(*old, sale);
  } else {
    print.kind == "cancel" ? feed_->cancel(sale) : feed_->trade(sale);
  }
}

bool ConsolidatedTape::step() {
  const std::optional<SaleReport> old = random_.one_in(40) ? recent_.take(random_) : std::nullopt;
  if (!old) {
    trade();
    return true;
  }
  if (random_.one_in(2)) {
    feed_->cancel(*old);
    print(*old, "cancel");
  } else {
    SaleReport sale = *old;
    sale.id = ++report_id_;
    sale.price += sale.listing->tick();
    feed_->correct(*old, sale);
    print(*old, "cancel");
    print(sale, "trade");
  }
  stream_->flush();  // CTS gives those the time of their block, which must be no later.
  return false;
}

void ConsolidatedTape::trade() {
  if (listings_.empty()) {
    return;
  }
  const Listing& listing = *listings_[random_.rank(listings_.size())];
  const std::uint64_t lot = std::uint64_t{listing.round_lot} * one_share;
  const std::uint64_t volume =
      random_.one_in(2) ? 1 + random_.below(5 * one_share) : lot * (1 + random_.rank(50));
  const SaleReport sale{.listing = &listing,
                        .id = ++report_id_,
                        .price = listing.midpoint(),
                        .volume = volume,
                        .conditions = conditions_of(volume < lot)};
  feed_->trade(sale);
  print(sale, "trade");
  recent_.remember(sale, random_);
}

std::string_view ConsolidatedTape::conditions_of(bool is_odd_lot) const noexcept {
  if (is_utp_) {
    return is_odd_lot ? "@  I" : "@   ";
  }
  return is_odd_lot ? "   I" : "    ";
}

void ConsolidatedTape::print(const SaleReport& sale, std::string_view kind) {
  std::string_view conditions = sale.conditions;
  conditions = conditions.substr(0, conditions.find_last_not_of(' ') + 1);
  conditions.remove_prefix(std::min(conditions.find_first_not_of(' '), conditions.size()));
  stream_->print({.venue = "FINN",
                  .symbol = sale.listing->symbol,
                  .price = sale.price,
                  .size = static_cast<std::uint32_t>(sale.volume / one_share),
                  .kind = kind,
                  .id = sale.id,
                  .conditions = conditions,
                  .millionths = static_cast<std::uint32_t>(sale.volume % one_share)},
                 {});
}

}  // namespace tapeline::market
