// A job's bars: the rules that they go by, and how those of files learn of every bust beforehand.

#include <tapeline/core/operators/bars.hpp>

#include "engine/graph/graph_builder.hpp"
#include "engine/graph/hindsight.hpp"
#include "engine/inputs/lots.hpp"
#include "engine/inputs/order_check.hpp"
#include "feeds/io/input/catalogue.hpp"

namespace tapeline::engine {
namespace {

/// Judges each trade by the rules of its market. One of a market that has none sets everything.
class SaleJudge {
 public:
  /// `lots` may be null.
  SaleJudge(const NameTable& names, std::shared_ptr<feeds::RoundLots> lots) noexcept
      : names_(&names), lots_(std::move(lots)) {}

  Eligibility operator()(const Trade& trade) {
    if (trade.instrument >= markets_.size() || markets_[trade.instrument].round_lot == 0)
        [[unlikely]] {
      learn(trade.instrument);
    }
    const Market& market = markets_[trade.instrument];
    return market.rules == nullptr
               ? Eligibility::close
               : market.rules->judge({&trade, market.venue, names_->conditions(trade.conditions),
                                      market.round_lot, market.is_consolidated});
  }

 private:
  struct Market {
    const feeds::SaleRules* rules = nullptr;
    std::string_view venue{};
    std::uint32_t round_lot = 0;  ///< 0 until it has been learnt.
    bool is_consolidated = false;
  };

  [[gnu::cold]] void learn(std::uint32_t number) {
    const Instrument& instrument = names_->instrument(number);
    const std::vector<const feeds::SaleRules*>& all = feeds::catalogue().sale_rules;
    const auto rules = std::ranges::find_if(
        all, [&](const feeds::SaleRules* one) { return one->covers(instrument); });
    const std::optional<std::uint32_t> lot = lots_ ? lots_->of(instrument.symbol, 0) : std::nullopt;
    markets_.resize(std::max<std::size_t>(markets_.size(), number + 1));
    markets_[number] = {rules == all.end() ? nullptr : *rules, instrument.venue,
                        lot.value_or(feeds::RoundLots::usual),
                        instrument.channel.kind == FeedKind::consolidated};
  }

  const NameTable* names_;
  std::shared_ptr<feeds::RoundLots> lots_;
  std::vector<Market> markets_;  // By instrument.
};

/// The last stage before these bars that may reorder or change trades. Busts are found there, so
/// that no filter can keep a trade and hide its cancel.
std::size_t origin_of_bars(const Wiring& wiring, std::size_t stage) {
  using enum OperatorKind;
  do {
    stage = wiring[stage].links.front().from;
  } while (!wiring[stage].is(source) && !wiring[stage].is(merge) && !wiring[stage].is(own));
  return stage;
}

bool is_origin_of_bars(const Wiring& wiring, std::size_t origin) {
  for (std::size_t stage = origin + 1; stage < wiring.stages().size(); ++stage) {
    if (wiring[stage].is(OperatorKind::bars) && origin_of_bars(wiring, stage) == origin) {
      return true;
    }
  }
  return false;
}

}  // namespace

AnyStream GraphBuilder::with_hindsight(std::size_t index, AnyStream stream) {
  const SourceSet* const sources = sources_of(index);
  if (sources == nullptr || sources->plan().drains() || is_live(index) ||
      !is_origin_of_bars(wiring_, index)) {
    return stream;
  }
  const auto& busts = busts_[index] = std::make_shared<Busts>(*context_of(index).names);
  const std::string& name = names_.operators[index].hindsight =
      plumbing_.role_name(wiring_[index], "busts");
  return AnyStream::of(graph_.add(name, make_hindsight(busts, limits_of(sources->plan()).directory),
                                  stream.as<Trade>(), {.part_of = stream.home}),
                       stream.home);
}

BarOptions GraphBuilder::bar_options(std::size_t index) {
  const JobSettings& settings = wiring_[index].spec->settings;
  BarOptions options;
  if (const auto found = busts_.find(origin_of_bars(wiring_, index)); found != busts_.end()) {
    options.busts = found->second;
  }
  if (settings.prices == BarPrices::all || source_sets_ == nullptr) {
    return options;
  }
  std::shared_ptr<feeds::RoundLots>& lots = lots_[index];
  if (settings.lots && !lots) {
    lots = std::make_shared<feeds::RoundLots>();
    read_lots(std::filesystem::path(wiring_.job().settings.folder) / *settings.lots, *lots);
  }
  options.eligibility = SaleJudge(*context_into(index).names, lots);
  return options;
}

void GraphBuilder::add_bars(std::size_t index, std::size_t channel, const AnyStream& input) {
  const Stage& stage = wiring_[index];
  const RecordContext& context = context_into(index);
  const std::string name = plumbing_.name_of(stage, channel);
  const Stream<Bar> made =
      graph_.add(name,
                 std::make_unique<Bars>(stage.spec->interval, *context.names,
                                        TradeTime{context.trade_key}, bar_options(index)),
                 input.as<Trade>(), options_of(index));
  offer_errors<Trade>(index, channel, made, name);
  const Stream<feeds::Row> rows = graph_.add(plumbing_.helper_name(stage, "rows"),
                                             feeds::make_bar_rows(), made, {.part_of = name});
  plumbing_.offer(index, /*errors=*/false, channel, AnyStream::of(rows, name));
}

}  // namespace tapeline::engine
