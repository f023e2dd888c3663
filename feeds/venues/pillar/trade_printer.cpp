#include "feeds/venues/pillar/trade_printer.hpp"

#include <array>

#include <fmt/core.h>

namespace tapeline::feeds::pillar {
namespace {

/// Where the fields of a type's own begin, after the prefix of its family.
constexpr std::size_t execution_body = 16;
constexpr std::size_t report_body = 20;

/// The bytes of an id, a price and a size.
constexpr std::size_t terms_size(bool fractional) noexcept { return fractional ? 16 : 12; }

Fault read_time(const Message& message, std::size_t at, std::int64_t& time) noexcept {
  const std::uint32_t nanoseconds = message.at(at + 4);
  time = message.at(at) * nanoseconds_per_second + nanoseconds;
  return nanoseconds < nanoseconds_per_second ? Fault{} : "nanoseconds past a whole second";
}

/// The market that a report names, if any. BQT's reports are those of the Trades feed with a market
/// after them. Old versions of the Trades feed have other tails, of other sizes.
Market market_named_by(const Message& report) noexcept {
  if (report.type() < Type::trade) {
    return Market::trf;
  }
  const std::size_t end = shape_of(report.type()).least_size;
  return report.bytes.size() == end + sizeof(std::uint16_t)
             ? market_numbered(report.at<std::uint16_t>(end))
             : Market::unknown;
}

}  // namespace

Fault TradePrinter::print_execution(const Message& message, std::int64_t time, bool inferred) {
  Print print = begin(message, message.at(8), time);
  print.trade.set(TradeFlag::time_inferred, inferred);
  switch (message.type()) {
    case Type::execution:
      return print_fill(print, 24, 38);
    case Type::hidden_trade:
      return print_fill(print, execution_body, 29);
    case Type::cross:
      if (const Fault fault = read_terms(print, execution_body); !fault.empty()) {
        return fault;
      }
      print.trade.set_kind(TradeKind::cross);
      print.trade.conditions = sales_.read(message.bytes.substr(28, 1)).conditions;
      emit(print);
      return {};
    case Type::cross_correction:
      print.trade.set_kind(TradeKind::correction);
      print.trade.trade_id = message.at(execution_body);
      print.trade.size = message.at(20) * Trade::size_scale;
      print.trade.set(TradeFlag::no_price);
      emit(print);
      return {};
    default:
      emit_cancel(print, execution_body);
      return {};
  }
}

Fault TradePrinter::print_report(const Message& message) {
  std::int64_t time = 0;
  if (const Fault fault = read_time(message, 4, time); !fault.empty()) {
    return fault;
  }
  const Type type = message.type();
  const bool fractional = type < Type::trf_trade;
  Print print = begin(message, message.at(12), time);
  if (const Market named = market_named_by(message); named != Market::unknown) {
    print.market = named;
  }
  switch (type) {
    case Type::cancel:
    case Type::trf_cancel:
      emit_cancel(print, report_body);
      return {};
    case Type::correction:
    case Type::trf_correction:
    case Type::trf_fractional_correction:
      return print_sale(print, fractional, /*corrects=*/true);
    case Type::trf_prior_day_trade:
    case Type::trf_fractional_prior_day_trade:
      return print_prior_day(print, fractional, /*cancels=*/false);
    case Type::trf_prior_day_cancel:
    case Type::trf_fractional_prior_day_cancel:
      return print_prior_day(print, fractional, /*cancels=*/true);
    default:
      return print_sale(print, fractional, /*corrects=*/false);
  }
}

void TradePrinter::finish() {
  if (unnamed_ > 0) {
    stream_.note(fmt::format(
        "{} no symbol or price, the first being of #{}: NYSE names its symbols at the start of "
        "the day, and no mapping came for {}. {}",
        unnamed_ == 1 ? "1 trade has" : fmt::format("{} trades have", unnamed_), first_unnamed_,
        unnamed_ == 1 ? "it" : "them",
        stream_.symbol_map() ? "Check that symbol_map= names the file of this day and market."
                             : "Add ,symbol_map=FILE with NYSE's symbol file of that day."));
  }
  if (lacks_market_ && !stream_.venue()) {
    stream_.note(
        "the venue of some trades is empty, since no message or symbol file named their market. "
        "Add ,venue=XNYS for NYSE, or the MIC of another market.");
  }
  if (prior_day_ > 0) {
    stream_.note(
        fmt::format("{} of the TRF's reports concern earlier days, and have the time of the "
                    "original trade. To leave them out, pass <<from>> with the start of this day.",
                    prior_day_));
  }
}

TradePrinter::Print TradePrinter::begin(const Message& message, std::uint32_t index,
                                        std::int64_t time) {
  Listing& listing = directory_->listing(index);
  Print print{&message, &listing, directory_->market_of(listing)};
  print.trade.ts_event = time;
  return print;
}

Fault TradePrinter::read_terms(Print& print, std::size_t at, bool fractional) {
  const Message& message = *print.message;
  const auto price = message.at<std::int32_t>(at + 4);
  if (price < 0) [[unlikely]] {
    return "a negative price";
  }
  static_assert(Trade::size_scale == 1'000'000, "the TRF counts millionths of a share");
  print.trade.size =
      fractional ? message.at<std::int64_t>(at + 8) : message.at(at + 8) * Trade::size_scale;
  if (print.trade.size < 0) [[unlikely]] {
    return "a size that is too large";
  }
  print.trade.trade_id = message.at(at);
  if (print.listing->is_mapped()) [[likely]] {
    print.trade.price = price * price_units[print.listing->mapping.price_scale];
  } else {
    print.trade.set(TradeFlag::no_price);
  }
  return {};
}

Fault TradePrinter::print_fill(Print& print, std::size_t at, std::size_t conditions_at) {
  const Message& message = *print.message;
  const auto printable = message.at<std::uint8_t>(at + terms_size(false));
  if (printable == 0) {  // Its auction's cross has the shares.
    print.message->source->filter();
    return {};
  }
  if (printable != 1) [[unlikely]] {
    return "a printable flag that is neither 0 nor 1";
  }
  if (const Fault fault = read_terms(print, at); !fault.empty()) {
    return fault;
  }
  const std::string_view codes = message.bytes.substr(conditions_at, conditions_size);
  if (are_sale_conditions(codes, message.sent())) {
    print.trade.conditions = sales_.read(codes).conditions;
  }
  emit(print);
  log_.remember(print.trade, print.scope());
  return {};
}

Fault TradePrinter::print_sale(Print& print, bool fractional, bool corrects) {
  const std::size_t at = corrects ? report_body + 4 : report_body;
  const Print blank = print;
  if (const Fault fault = read_terms(print, at, fractional); !fault.empty()) {
    return fault;
  }
  const std::size_t conditions_at = at + terms_size(fractional);
  if (fractional) {
    // The TRF may get a report hours after its trade. A time of 0 was not given.
    std::int64_t executed = 0;
    if (const Fault fault = read_time(*print.message, conditions_at + conditions_size, executed);
        !fault.empty()) {
      return fault;
    }
    print.trade.ts_event = executed != 0 ? executed : print.trade.ts_event;
  }
  if (corrects) {
    emit_cancel(blank, report_body);
  }
  if (emit_sale(print, conditions_at)) {
    log_.remember(print.trade, print.scope());
  }
  return {};
}

// These take the time of the original trade. With today's, a trade would add to the wrong day's
// volume, and a cancel would seem to undo whichever of today's trades has the same id.
Fault TradePrinter::print_prior_day(Print& print, bool fractional, bool cancels) {
  const std::size_t after_terms = report_body + terms_size(fractional);
  std::int64_t original = 0;
  Fault fault = read_time(*print.message, after_terms + (cancels ? 0 : conditions_size), original);
  if (fault.empty()) {
    fault = original == 0 ? "no time for the trade of an earlier day"
                          : read_terms(print, report_body, fractional);
  }
  if (!fault.empty()) {
    return fault;
  }
  ++prior_day_;
  print.trade.ts_event = original;
  if (cancels) {
    print.trade.set_kind(TradeKind::cancel);
    emit(print);
  } else {
    emit_sale(print, after_terms);
  }
  return {};
}

bool TradePrinter::emit_sale(Print& print, std::size_t conditions_at) {
  const Sale sale = sales_.read(print.message->bytes.substr(conditions_at, conditions_size));
  if (sale.is_announcement) {
    print.message->source->filter();
    return false;
  }
  print.trade.set_kind(sale.is_auction ? TradeKind::cross : TradeKind::trade);
  print.trade.conditions = sale.conditions;
  emit(print);
  return true;
}

void TradePrinter::emit_cancel(Print print, std::size_t id_at) {
  print.trade.trade_id = print.message->at(id_at);
  log_.complete(print.trade, print.scope());
  emit(print);
}

void TradePrinter::emit(Print& print) {
  if (print.trade.kind() == TradeKind::cross && print.trade.size == 0) {
    print.message->source->filter();
    return;
  }
  if (!print.listing->is_mapped()) [[unlikely]] {
    print.trade.set(TradeFlag::no_symbol);
    if (unnamed_++ == 0) {
      first_unnamed_ = print.listing->index;
    }
  }
  lacks_market_ = lacks_market_ || print.market == Market::unknown;
  print.trade.instrument = directory_->instrument(*print.listing, print.market);
  print.message->source->emit(print.trade);
}

}  // namespace tapeline::feeds::pillar
