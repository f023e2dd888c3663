#include "feeds/text/taq/taq_reader.hpp"

#include <optional>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/sip_codes.hpp"
#include "feeds/text/taq/taq_rows.hpp"
#include "feeds/text/trades/trade_details.hpp"

namespace tapeline::feeds {
namespace {

enum class Meaning : std::uint8_t { trade, cross, cancel, no_trade, unknown };

Meaning meaning_of_correction(std::string_view code) noexcept {
  constexpr std::uint64_t no_code = 99;
  switch (code.empty() ? 0 : parse_count(code).value_or(no_code)) {
    case 0:
    case 1:  // Corrected later, and shown with the corrected values.
    case 7:  // Withdrawn later, by an 11.
    case 8:  // Cancelled later, by a 10.
      return Meaning::trade;
    case 10:
    case 11:
      return Meaning::cancel;
    case 12:  // The wrong values that a 1 had at first.
      return Meaning::no_trade;
    default:
      return Meaning::unknown;
  }
}

Meaning meaning_of_conditions(std::string_view conditions) noexcept {
  if (conditions.size() > 4) {
    return Meaning::unknown;  // Such as a spreadsheet's #NAME?, whose M would hide the trade.
  }
  switch (kind_of_sale(conditions)) {
    case SaleKind::announcement:
      return Meaning::no_trade;
    case SaleKind::cross:
      return Meaning::cross;
    default:
      return Meaning::trade;
  }
}

class TaqReader final : public taq::TaqRows {
 public:
  explicit TaqReader(TaqSetup setup) : TaqRows(std::move(setup)) {}

 private:
  void find_columns() override {
    use(taq::find_columns(table()));
    Findings& findings = input().findings;
    if (!columns().correction) {
      findings.note(
          "it has no correction indicator (TR_CORR), so cancels and corrections are read as "
          "trades. Export that column too.");
    }
    if (!columns().conditions) {
      findings.note(
          "it has no sale condition (TR_SCOND), so official opening and closing prices are read as "
          "trades. Export that column too.");
    }
  }

  bool read_row(Trade& trade) override {
    const std::string_view symbol = names().symbol();
    if (!schema().selection.keeps_symbol(symbol)) {
      return leave_out();
    }
    const std::string_view conditions = read_conditions();
    if (!read_kind(conditions, trade) || !times().read(trade)) {
      return false;
    }
    if (!schema().selection.keeps_key(trade.*schema().key)) {
      return leave_out();
    }
    if (!read_amounts({.price = columns().price, .size = columns().size}, trade) ||
        !read_seq(trade)) {
      return false;
    }
    if (trade.kind() == TradeKind::cross && trade.knows(TradeField::size) && trade.size == 0) {
      return leave_out();
    }
    read_trade_id(trade);
    name_instrument(names().venue(), symbol);
    set_names(trade, conditions);
    return true;
  }

  [[nodiscard]] std::string_view read_conditions() {
    const std::string_view text = table().text_of(columns().conditions);
    const bool may_be_null =
        text.size() > 1 && (text[0] == 'N' || text[0] == 'n' || text[1] == 'N');
    return may_be_null && stands_for_unknown(text) ? "" : text;
  }

  bool read_kind(std::string_view conditions, Trade& trade) {
    const Meaning correction = meaning_of_correction(table().text_of(columns().correction));
    const Meaning sale = meaning_of_conditions(conditions);
    if (correction == Meaning::unknown) [[unlikely]] {
      return refuse(*columns().correction, "a correction code: 00, 01, 07, 08, 10, 11 or 12");
    }
    if (sale == Meaning::unknown) [[unlikely]] {
      return refuse(*columns().conditions, "a sale condition of up to four letters");
    }
    if (correction == Meaning::no_trade || sale == Meaning::no_trade) {
      return leave_out();
    }
    if (correction == Meaning::cancel) {
      trade.set_kind(TradeKind::cancel);
    } else if (sale == Meaning::cross) {
      trade.set_kind(TradeKind::cross);
    }
    return true;
  }

  void read_trade_id(Trade& trade) {
    const std::string_view text = table().text_of(columns().trade_id);
    const std::optional<std::uint64_t> id = parse_count(text);
    trade.trade_id = id.value_or(0);
    trade.set_known(TradeField::trade_id, id.has_value());
    if (!id && !text.empty() && !std::exchange(noted_trade_id_, true)) [[unlikely]] {
      input().findings.note(
          at_line(table().cursor().line()),
          fmt::format("the trade id {} is not a whole number in digits, so it and others like it "
                      "are left empty. With <<as=rows>>, they are kept.",
                      excerpt(text)));
    }
  }

  bool noted_trade_id_ = false;
};

}  // namespace

std::unique_ptr<TableReader<Trade>> open_taq(TaqSetup setup) {
  if (setup.table->has_head() ? is_taq_of_quotes(setup.table->head())
                              : !setup.schema->kinds.trades) {
    return taq::open_quotes(std::move(setup));
  }
  return std::make_unique<TaqReader>(std::move(setup));
}

}  // namespace tapeline::feeds
