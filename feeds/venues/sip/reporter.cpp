#include "feeds/venues/sip/reporter.hpp"

#include <fmt/core.h>

#include "feeds/io/bytes/utf8.hpp"

namespace tapeline::feeds::sip {
namespace {

static_assert(Trade::size_scale == 1'000'000, "both feeds count millionths of a share");

bool is_participant(char letter) noexcept { return letter >= 'A' && letter <= 'Z'; }

std::int64_t volume_at(std::string_view message, std::size_t offset, Volume form) noexcept {
  switch (form) {
    case Volume::shares_16:
      return wire::big<std::uint16_t>(message, offset) * Trade::size_scale;
    case Volume::shares_32:
      return wire::big<std::uint32_t>(message, offset) * Trade::size_scale;
    case Volume::millionths_32:
      return wire::big<std::uint32_t>(message, offset);
    default:
      return wire::big<std::int64_t>(message, offset);
  }
}

/// False if the price or the size is too large.
bool read_terms(std::string_view message, const Layout& layout, const Terms& terms,
                Trade& trade) noexcept {
  constexpr std::int64_t cent = Trade::price_scale / 100;
  constexpr std::int64_t millionth = Trade::price_scale / 1'000'000;
  trade.trade_id = wire::big<std::uint64_t>(message, terms.id);
  trade.size = volume_at(message, terms.volume, layout.volume);
  if (layout.is_short) {
    trade.price = wire::big<std::uint16_t>(message, terms.price) * cent;
  } else if (__builtin_mul_overflow(wire::big<std::uint64_t>(message, terms.price), millionth,
                                    &trade.price)) {
    return false;
  }
  return trade.size >= 0;
}

}  // namespace

void Reporter::take(const Report& report) {
  const Layout* const layout = dialect_->layout_of(report.bytes);
  if (layout == nullptr) {
    // The processors have replaced their trade messages before, and that must not pass unseen.
    if (const std::string_view name = dialect_->name_of(report.bytes); name.starts_with('T')) {
      reject(report, "a type that is not known");
    }
  } else if (layout->is_report()) [[likely]] {
    take_report(report, *layout);
  } else if (layout->fits(report.bytes)) {
    layout->action == Action::status ? follow_status(report, *layout)
                                     : learn_round_lot(report.bytes, *layout);
  }
}

void Reporter::prefetch(std::span<const std::string_view> messages) const noexcept {
  for (const std::string_view message : messages) {
    if (const Layout* const layout = dialect_->whole_layout_of(message)) {
      names_.prefetch(listing_of(message, *layout));
    }
  }
}

Names::Listing Reporter::listing_of(std::string_view message, const Layout& layout) const noexcept {
  return {layout.symbol_field(message), dialect_->participant_of(message),
          layout.facility != 0 ? message[layout.facility] : ' '};
}

void Reporter::take_report(const Report& report, const Layout& layout) {
  const bool corrects = layout.action == Action::correction;
  Trade trade;
  Trade replaced;
  // On a cancel or a correction, FINRA's time is still that of the trade.
  const bool has_own_time = layout.action == Action::trade && report.participant_time != 0;
  trade.ts_event = replaced.ts_event =
      has_own_time ? report.participant_time : report.processor_time;
  if (!layout.fits(report.bytes)) [[unlikely]] {
    reject(report, fmt::format("{} bytes, and should have {}", report.bytes.size(), layout.size));
  } else if (!is_participant(dialect_->participant_of(report.bytes))) [[unlikely]] {
    reject(report, "a participant that is not a letter");
  } else if (trade.ts_event < 0) [[unlikely]] {
    reject(report, "an impossible time");
  } else if (!read_terms(report.bytes, layout, layout.terms, trade) ||
             (corrects && !read_terms(report.bytes, layout, layout.replaced, replaced)))
      [[unlikely]] {
    reject(report, "a price or a size that is too large");
  } else if (layout.action == Action::earlier_day || is_closed_) [[unlikely]] {
    leave_out(report, layout, trade);
  } else {
    if (corrects) [[unlikely]] {
      give(report, layout, layout.replaced, replaced, /*is_cancel=*/true);
    }
    give(report, layout, layout.terms, trade, layout.action == Action::cancel);
  }
}

void Reporter::give(const Report& report, const Layout& layout, const Terms& terms, Trade trade,
                    bool is_cancel) {
  const Names::Sale sale = names_.sale({&report.bytes[terms.conditions], layout.conditions_width});
  const bool is_cross = sale.kind == SaleKind::cross;
  if (sale.kind == SaleKind::announcement || (is_cross && trade.size == 0)) {
    report.source->filter();
    return;
  }
  if (is_cancel || is_cross) {
    trade.set_kind(is_cancel ? TradeKind::cancel : TradeKind::cross);
  }
  trade.conditions = sale.conditions;
  trade.instrument = names_.instrument(listing_of(report.bytes, layout));
  report.source->emit(trade);
}

void Reporter::leave_out(const Report& report, const Layout& layout, const Trade& trade) {
  report.source->filter();
  if (layout.action != Action::earlier_day) {
    ++after_close_;
  } else if (of_earlier_days_++ == 0) {
    first_of_earlier_day_ = trade;
    its_symbol_ = unpadded(layout.symbol_field(report.bytes));
  }
}

void Reporter::follow_status(const Report& report, const Layout& layout) {
  const TradingState state = dialect_->state_in(report.bytes);
  Names::Listing listing = listing_of(report.bytes, layout);
  listing.participant = state.only_on != 0 ? state.only_on : listing.participant;
  if (state.change == TradingState::Change::none || !is_participant(listing.participant)) {
    return;
  }
  const std::uint64_t key = static_cast<std::uint64_t>(hash_of(listing.symbol)) ^
                            static_cast<std::uint8_t>(state.only_on);
  report.source->set_halted(key, state.change == TradingState::Change::halt, state.reason,
                            [&] { return names_.instrument(listing); });
}

void Reporter::learn_round_lot(std::string_view message, const Layout& layout) const {
  stream_.set_round_lot(unpadded(layout.symbol_field(message)),
                        wire::big<std::uint16_t>(message, dialect_->round_lot));
}

void Reporter::reject(const Report& report, std::string_view fault) const {
  report.source->reject(fmt::format("a {} message {} has {}.", dialect_->name,
                                    as_utf8(dialect_->name_of(report.bytes)), fault));
}

void Reporter::finish() const {
  if (of_earlier_days_ > 0) {
    stream_.note(fmt::format(
        "{} reports about earlier days were filtered ({}), the first being of {} {} at {}.",
        dialect_->name, of_earlier_days_,
        static_cast<double>(first_of_earlier_day_.size) / Trade::size_scale, as_utf8(its_symbol_),
        static_cast<double>(first_of_earlier_day_.price) / Trade::price_scale));
  }
  if (after_close_ > 0) {
    stream_.note(
        fmt::format("{} reports that followed the end of the day were filtered as test data ({}).",
                    dialect_->name, after_close_));
  }
  if (names_.first_unknown() != 0) {
    stream_.note(fmt::format(
        "the {} participant {} has no known exchange or reporting facility, so its letter is kept "
        "as the venue.",
        dialect_->name, names_.first_unknown()));
  }
  if (stream_.venue() && stream_.trades_kept() > 0) {
    stream_.note(fmt::format(
        "venue= does not apply to {}, whose trades name their own venues. For a live input, leave "
        "it out, or its trades may not be paired with those of a direct feed.",
        dialect_->name));
  }
}

}  // namespace tapeline::feeds::sip
