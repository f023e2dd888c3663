#include "feeds/text/taq/taq_reader.hpp"

#include <optional>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/taq/columns.hpp"
#include "feeds/text/taq/row_names.hpp"
#include "feeds/text/taq/row_times.hpp"
#include "feeds/text/taq/trailer.hpp"
#include "feeds/text/trades/trade_details.hpp"
#include "feeds/text/trades/trade_rows.hpp"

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

// By letters and not by places, since WRDS and spreadsheets drop the spaces.
Meaning meaning_of_conditions(std::string_view conditions) noexcept {
  if (conditions.size() > 4) {
    return Meaning::unknown;  // Such as a spreadsheet's #NAME?, whose M would hide the trade.
  }
  Meaning meaning = Meaning::trade;
  for (const char letter : conditions) {
    if (letter == 'Q' || letter == 'M' || letter == '9') {
      return Meaning::no_trade;  // An official price, whose volume has been printed already.
    }
    if (letter == 'O' || letter == '5' || letter == '6' || letter == 'X') {
      meaning = Meaning::cross;
    }
  }
  return meaning;
}

class TaqReader final : public TradeRows {
 public:
  explicit TaqReader(TaqSetup setup)
      : TradeRows(*setup.table, setup.input->number, *setup.schema, FeedKind::consolidated),
        input_(setup.input),
        reopen_(std::move(setup.reopen)) {}
  TaqReader(const TaqReader&) = delete;
  TaqReader& operator=(const TaqReader&) = delete;
  ~TaqReader() override { table().pass_footers({}); }

 private:
  void find_columns() override {
    columns_ = taq::find_columns(table());
    if (schema().needs_ts_recv && !columns_.consolidator.time) {
      throw line_error(
          table().name(), table().head().header.line,
          "the consolidator's time, 'Time' or 'TIME_M', is the receive time that <<key=ts_recv>> "
          "and <<max-ahead>> need. Export that column, or leave them out.");
    }
    trailers_.emplace(table(), *input_, columns_);
    table().pass_footers(
        [this](std::span<const std::string_view> fields) { return trailers_->take(fields); });
    std::optional<std::chrono::sys_days> date;
    if (!columns_.date) {
      date = date_of_file();
      trailers_->expect(*date);
    }
    times_.emplace(table(), *input_, columns_, date);
    names_.emplace(table(), *input_, columns_);
    note_missing_columns();
  }

  [[nodiscard]] std::chrono::sys_days date_of_file() const {
    std::optional<std::chrono::sys_days> date =
        input_->options.date ? input_->options.date : date_in_name(input_->name);
    if (!date && reopen_) {
      date = trailers_->date_ending(*reopen_());
    }
    if (!date) {
      throw line_error(table().name(), table().head().header.line,
                       fmt::format("its rows have no date, nor has its name, and {}. Add "
                                   ",date=2026-03-09 to the input.",
                                   reopen_ ? "it has no trailer that gives one"
                                           : "the trailer of a pipe comes too late"));
    }
    return *date;
  }

  void note_missing_columns() const {
    Findings& findings = input_->findings;
    if (!columns_.correction) {
      findings.note(
          "it has no correction indicator (TR_CORR), so cancels and corrections are read as "
          "trades. Export that column too.");
    }
    if (!columns_.conditions) {
      findings.note(
          "it has no sale condition (TR_SCOND), so official opening and closing prices are read as "
          "trades. Export that column too.");
    }
    if (!columns_.suffix && table().head().header.has("sym_root")) {
      findings.note(
          "it has no SYM_SUFFIX, so BRK.A and BRK.B are both BRK. Export that column too.");
    }
    if (columns_.date && input_->options.date) {
      findings.note("date= is not used, since the rows have dates of their own.");
    }
  }

  bool read_row(Trade& trade) override {
    const std::string_view symbol = names_->symbol();
    if (!schema().selection.keeps_symbol(symbol)) {
      return leave_out();
    }
    const std::string_view conditions = read_conditions();
    if (!read_kind(conditions, trade) || !times_->read(trade)) {
      return false;
    }
    if (!schema().selection.keeps_key(trade.*schema().key)) {
      return leave_out();
    }
    if (!read_amounts({.price = columns_.price, .size = columns_.size}, trade) ||
        !read_seq(trade)) {
      return false;
    }
    if (trade.kind() == TradeKind::cross && trade.knows(TradeField::size) && trade.size == 0) {
      return leave_out();
    }
    read_trade_id(trade);
    name_instrument(names_->venue(), symbol);
    set_names(trade, conditions);
    return true;
  }

  [[nodiscard]] std::string_view read_conditions() {
    const std::string_view text = table().text_of(columns_.conditions);
    const bool may_be_null =
        text.size() > 1 && (text[0] == 'N' || text[0] == 'n' || text[1] == 'N');
    return may_be_null && stands_for_unknown(text) ? "" : text;
  }

  bool read_kind(std::string_view conditions, Trade& trade) {
    const Meaning correction = meaning_of_correction(table().text_of(columns_.correction));
    const Meaning sale = meaning_of_conditions(conditions);
    if (correction == Meaning::unknown) [[unlikely]] {
      return refuse(*columns_.correction, "a correction code: 00, 01, 07, 08, 10, 11 or 12");
    }
    if (sale == Meaning::unknown) [[unlikely]] {
      return refuse(*columns_.conditions, "a sale condition of up to four letters");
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

  bool read_seq(Trade& trade) {
    const std::string_view text = table().text_of(columns_.seq);
    const std::optional<std::uint64_t> seq = parse_count(text);
    trade.seq = seq.value_or(0);
    trade.set_known(TradeField::seq, seq.has_value());
    return seq || text.empty() || refuse(*columns_.seq, "a whole number in digits");
  }

  void read_trade_id(Trade& trade) {
    const std::string_view text = table().text_of(columns_.trade_id);
    const std::optional<std::uint64_t> id = parse_count(text);
    trade.trade_id = id.value_or(0);
    trade.set_known(TradeField::trade_id, id.has_value());
    if (!id && !text.empty() && !std::exchange(noted_trade_id_, true)) [[unlikely]] {
      input_->findings.note(
          at_line(table().cursor().line()),
          fmt::format("the trade id {} is not a whole number in digits, so it and others like it "
                      "are left empty. With <<as=rows>>, they are kept.",
                      excerpt(text)));
    }
  }

  /// Returns false.
  [[gnu::cold]] bool refuse(std::size_t column, std::string_view expected) {
    table().refuse_value(column, fmt::format("{} is not {}. Use the original file, or correct it.",
                                             excerpt(table().text_of(column)), expected));
    return false;
  }

  void end_rows() override { trailers_->end(); }

  FeedInput* input_;
  std::function<std::unique_ptr<ByteStream>()> reopen_;
  taq::Columns columns_;
  std::optional<taq::Trailers> trailers_;
  std::optional<taq::RowTimes> times_;
  std::optional<taq::RowNames> names_;
  bool noted_trade_id_ = false;
};

}  // namespace

std::unique_ptr<TableReader<Trade>> open_taq(TaqSetup setup) {
  return std::make_unique<TaqReader>(std::move(setup));
}

}  // namespace tapeline::feeds
