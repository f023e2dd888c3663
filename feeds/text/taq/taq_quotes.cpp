// Daily TAQ's quote files. Each row replaces both sides of one exchange's round-lot quote.

#include <chrono>
#include <string>

#include <fmt/core.h>

#include "feeds/io/input/index_table.hpp"
#include "feeds/io/input/round_lots.hpp"
#include "feeds/text/taq/taq_rows.hpp"

namespace tapeline::feeds::taq {
namespace {

/// Sizes are shares from that day in New York, and round lots before it.
constexpr std::chrono::nanoseconds first_in_shares =
    (std::chrono::sys_days(std::chrono::year(2025) / 11 / 3) + std::chrono::hours(5))
        .time_since_epoch();

bool is_one_of(std::string_view letters, std::string_view code) noexcept {
  return code.size() == 1 && letters.find(code.front()) != std::string_view::npos;
}

class TaqQuoteReader final : public TaqRows {
 public:
  explicit TaqQuoteReader(TaqSetup setup) : TaqRows(std::move(setup)) {}

 private:
  /// What a venue last gave for a symbol.
  struct Given {
    PriceLevel bid{};
    PriceLevel ask{};
    QuoteFlags flags{};

    [[nodiscard]] bool is_empty() const noexcept { return bid.is_empty() && ask.is_empty(); }
    friend bool operator==(const Given&, const Given&) = default;
  };

  void find_columns() override {
    own_ = find_quote_columns(table());
    use(own_.shared);
    if (!columns().conditions) {
      input().findings.note(
          "it has no quote condition (QU_COND), so closed and unfirm quotes count in the NBBO. "
          "Export that column too.");
    }
  }

  bool read_row(Trade& record) override {
    const std::string_view symbol = names().symbol();
    // Price bands, indications, resumptions and market-wide halts have rows of their own.
    const std::string_view status = table().text_of(own_.status);
    if (!schema().selection.keeps_symbol(symbol) || is_one_of("01239GT", status)) {
      return leave_out();
    }
    name_instrument(names().venue(), symbol);
    Given now;
    // On a row that the consolidator made, the participant's time is stale or nonsense.
    if (!times().read(record, table().text_of(own_.made_by_sip).empty()) || !read_seq(record)) {
      return false;
    }
    if (status.empty() &&
        (!read_side({.price = columns().price, .size = columns().size}, now.bid) ||
         !read_side({.price = own_.ask, .size = own_.ask_size}, now.ask))) {
      return false;
    }
    const bool has_ts_recv = record.knows(TradeField::ts_recv);
    if ((has_ts_recv ? record.ts_recv : record.ts_event) < first_in_shares.count() &&
        !turn_to_shares(symbol, now)) {
      return false;
    }
    now.flags = flags_of(now);
    now.flags.set(QuoteFlag::halted, !status.empty());
    record = record_of(
        Quote{record.ts_event, has_ts_recv ? std::optional(record.ts_recv) : std::nullopt, now.bid,
              now.ask, record.knows(TradeField::seq) ? std::optional(record.seq) : std::nullopt, 0,
              now.flags});
    set_names(record, {});
    const Given before = std::exchange(given_[record.instrument], now);
    const bool is_news = now != before && !(now.is_empty() && before.is_empty());
    // A file may hold several days, and a day's first quote may be the same as the last's last.
    const bool is_new_day =
        !now.is_empty() && std::exchange(days_[record.instrument], times().day()) != times().day();
    return ((is_news || is_new_day) && schema().keeps_time_of(record)) || leave_out();
  }

  [[nodiscard]] QuoteFlags flags_of(const Given& quote) const {
    const std::string_view condition = table().text_of(columns().conditions);
    const std::string_view bands = table().text_of(own_.bands);
    const bool is_cta = table().text_of(columns().source) != "N";
    const bool is_cancelled = table().text_of(columns().correction) == "B";
    const bool is_firm = !columns().conditions || is_one_of("ROABHWY", condition);
    const auto is_ineligible = [&](PriceLevel side, std::string_view firm_alone,
                                   std::string_view outside_bands) {
      return !side.is_empty() && (is_cancelled || is_one_of(outside_bands, bands) ||
                                  !(is_firm || (is_cta && condition == firm_alone)));
    };
    QuoteFlags flags;
    flags.set(QuoteFlag::bid_ineligible, is_ineligible(quote.bid, "F", "AC"));
    flags.set(QuoteFlag::ask_ineligible, is_ineligible(quote.ask, "E", "BC"));
    return flags;
  }

  bool turn_to_shares(std::string_view symbol, Given& quote) {
    if (symbol != lot_of_ || lot_ == 0) {
      lot_of_ = symbol;
      const std::optional<std::uint32_t> lot =
          schema().lots != nullptr ? schema().lots->of(symbol, 0) : std::nullopt;
      lot_ = lot.value_or(RoundLots::usual);
      if (!lot && !std::exchange(has_assumed_lot_, true)) {
        input().findings.note(
            fmt::format("its sizes are in round lots, which were taken to be {} shares. Give a "
                        "table of symbol and lot with <<lots>>.",
                        RoundLots::usual));
      }
    }
    if (std::max(quote.bid.size, quote.ask.size) / Trade::size_scale > Quote::most_shares / lot_) {
      return refuse(quote.bid.size > quote.ask.size ? columns().size.value() : own_.ask_size,
                    "a number of round lots");
    }
    quote.bid.size *= lot_;
    quote.ask.size *= lot_;
    return true;
  }

  QuoteColumns own_;
  IndexTable<Given> given_{std::pmr::get_default_resource()};  // By instrument.
  IndexTable<std::int64_t> days_{std::pmr::get_default_resource()};
  std::string lot_of_;
  std::int64_t lot_ = 0;
  bool has_assumed_lot_ = false;
};

}  // namespace

std::unique_ptr<TableReader<Trade>> open_quotes(TaqSetup setup) {
  return std::make_unique<TaqQuoteReader>(std::move(setup));
}

}  // namespace tapeline::feeds::taq
