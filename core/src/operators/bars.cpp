#include <algorithm>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include <tapeline/core/detail/operators/interval.hpp>
#include <tapeline/core/operators/bars.hpp>

#include "amendments.hpp"
#include "bar_totals.hpp"

namespace tapeline {
namespace {

/// One symbol's bar in the open interval.
struct OpenBar {
  std::string_view symbol{};
  std::uint32_t instrument = 0;  ///< Any that has this symbol.
  bool has_trades = false;
  std::int64_t most_volume = 0;  ///< Whichever of its trades are busted.
  detail::BarTotals totals{};
  /// Those that may yet be amended, and so join the totals only when the bar closes.
  std::vector<std::optional<Trade>> kept{};

  void clear() noexcept {
    has_trades = false;
    most_volume = 0;
    totals = {};
    kept.clear();
  }
};

constexpr std::int64_t size_in_bar(const Trade& trade) noexcept {
  return trade.knows(TradeField::size) ? trade.size : 0;
}

/// Returns why the bar cannot take the trade's size, or nothing.
std::string_view admit_size(OpenBar& open, const Trade& trade) noexcept {
  std::int64_t most = 0;
  if (size_in_bar(trade) < 0) [[unlikely]] {
    return "negative size";
  }
  if (__builtin_add_overflow(open.most_volume, size_in_bar(trade), &most)) [[unlikely]] {
    return "its bar's volume would overflow";
  }
  open.most_volume = most;
  return {};
}

}  // namespace

class Bars::State {
 public:
  State(std::chrono::nanoseconds length, const NameTable& names, TradeTime time_of,
        BarOptions options)
      : interval_(length), names_(&names), time_of_(time_of), options_(std::move(options)) {}

  void open(const Context& context) { in_bars_ = &context.counter("in_bars"); }

  std::size_t push(std::span<const Item<Trade>> batch, Output<Bar>& output) {
    std::size_t taken = 0;
    // Any record may be rejected, and so needs room before it changes anything.
    for (bool has_room = false; taken < batch.size(); ++taken) {
      const Trade& record = batch[taken].value;
      const Stamp stamp = batch[taken].stamp;
      if (const std::optional<std::int64_t> time = time_of_(record);
          time && interval_.ends_before(*time)) [[unlikely]] {
        if (!move_to(*time, stamp, output)) {
          break;
        }
        has_room = false;
      }
      if (!std::exchange(has_room, true) && output.room() == 0) [[unlikely]] {
        break;
      }
      if (const std::string_view fault = take(record, output); !fault.empty()) [[unlikely]] {
        output.reject(record, fault, stamp);
        has_room = false;
      }
    }
    return taken;
  }

  /// False if it ran out of room, and must be called again.
  bool move_to(std::int64_t time, std::optional<Stamp> cause, Output<Bar>& output) {
    if (!interval_.ends_before(time)) [[likely]] {
      return true;
    }
    if (!close(cause, output) || output.room() == 0) {
      return false;
    }
    interval_.move_to(time);
    output.mark({.key = interval_.start()});
    return true;
  }

  bool close(std::optional<Stamp> cause, Output<Bar>& output) {
    if (closed_ == 0) {
      std::ranges::sort(traded_, {}, [this](std::uint32_t slot) { return bars_[slot].symbol; });
    }
    for (; closed_ < traded_.size(); ++closed_) {
      if (output.room() == 0) {
        return false;
      }
      OpenBar& open = bars_[traded_[closed_]];
      add_kept(open, output);
      if (open.totals.trades() > 0) {
        const Bar bar = open.totals.bar(interval_.start(), open.symbol);
        cause ? output.emit(bar, *cause) : output.emit(bar);
      }
      in_bars_->add(open.totals.trades());
      open.clear();
    }
    traded_.clear();
    closed_ = 0;
    return true;
  }

  void hand_over(Successors<Trade>& successors) {
    const auto state_of = [](Node& node) -> State& { return *dynamic_cast<Bars&>(node).state_; };
    for (Node* const successor : successors.all()) {
      detail::Interval& theirs = state_of(*successor).interval_;
      theirs = theirs.start() < interval_.start() ? interval_ : theirs;
      state_of(*successor).learn_how_far(*this);
    }
    for (const std::uint32_t slot : std::exchange(traded_, {})) {
      OpenBar moving = bars_[slot];
      bars_[slot].clear();
      State& owner = state_of(successors.owner_of({.instrument = moving.instrument}));
      const std::uint32_t new_slot = owner.slot_of(moving.instrument);
      owner.bars_[new_slot] = std::move(moving);
      owner.traded_.push_back(new_slot);
    }
    traded_.reserve(bars_.capacity());
  }

 private:
  static constexpr std::uint32_t no_slot = ~std::uint32_t{0};

  /// These three return why the record is rejected, or nothing.
  std::string_view take(const Trade& record, Output<Bar>& output) {
    const bool is_amendment = detail::is_amendment(record);
    if (!record.is_trade() || (is_amendment && options_.busts)) [[unlikely]] {
      output.filter(record);
      return {};
    }
    if (is_amendment) [[unlikely]] {
      return amend(record, output);
    }
    const Trade* const trade = options_.busts ? as_it_stood(record) : &record;
    if (trade == nullptr) [[unlikely]] {
      output.filter(record);
      return {};
    }
    return add(*trade, output);
  }

  std::string_view add(const Trade& trade, Output<Bar>& output) {
    const std::optional<std::int64_t> time = time_of_(trade);
    if (!time || *time < interval_.start()) [[unlikely]] {
      if (trade.has(TradeFlag::no_price)) {
        output.filter(trade);
        return {};
      }
      return time ? "late for its bar" : "bad_time";
    }
    const std::uint32_t slot = slot_of(trade.instrument);
    OpenBar& open = bars_[slot];
    if (const std::string_view fault = admit_size(open, trade); !fault.empty()) [[unlikely]] {
      return fault;
    }
    if (!std::exchange(open.has_trades, true)) [[unlikely]] {
      traded_.push_back(slot);
    }
    if (options_.busts) {
      add_to_totals(open, trade, output);
    } else {
      open.kept.emplace_back(trade);
    }
    return {};
  }

  [[gnu::cold]] std::string_view amend(const Trade& amendment, Output<Bar>& output) {
    constexpr std::string_view unmatched = "its trade is in no open bar";
    OpenBar& open = bars_[slot_of(amendment.instrument)];
    if (!open.has_trades) {
      return unmatched;
    }
    const std::string_view fault =
        amendment.kind() == TradeKind::correction ? admit_size(open, amendment) : "";
    if (!fault.empty() || !detail::amend_latest(open.kept, amendment, *names_)) {
      return fault.empty() ? unmatched : fault;
    }
    output.filter(amendment);
    return {};
  }

  /// Null if it was busted.
  const Trade* as_it_stood(const Trade& trade) {
    const Busts::Outcome* const outcome = options_.busts->outcome_of(trade);
    if (outcome == nullptr) [[likely]] {
      return &trade;
    }
    twins_seen_.resize(options_.busts->outcomes());
    const std::optional<Trade>& stood = outcome->trades.at(twins_seen_[outcome->number]++);
    return stood ? &*stood : nullptr;
  }

  void learn_how_far(const State& other) {
    twins_seen_.resize(std::max(twins_seen_.size(), other.twins_seen_.size()));
    std::ranges::transform(other.twins_seen_, twins_seen_, twins_seen_.begin(), std::ranges::max);
  }

  void add_kept(OpenBar& open, Output<Bar>& output) const {
    for (const std::optional<Trade>& trade : open.kept) {
      trade ? add_to_totals(open, *trade, output) : output.count_filtered(1);
    }
  }

  void add_to_totals(OpenBar& open, const Trade& trade, Output<Bar>& output) const {
    const Eligibility eligibility =
        options_.eligibility ? options_.eligibility(trade) : Eligibility::close;
    if (eligibility == Eligibility::nothing || trade.has(TradeFlag::no_price)) [[unlikely]] {
      output.filter(trade);
    } else {
      open.totals.add(trade.*time_of_.key, trade.price, size_in_bar(trade), eligibility);
    }
  }

  std::uint32_t slot_of(std::uint32_t instrument) {
    if (instrument >= slots_.size() || slots_[instrument] == no_slot) [[unlikely]] {
      learn(instrument);
    }
    return slots_[instrument];
  }

  // Several venues' instruments share one symbol, and so one bar.
  [[gnu::cold]] void learn(std::uint32_t instrument) {
    const std::string_view symbol = names_->instrument(instrument).symbol;
    const auto [entry, is_new] = slots_by_symbol_.emplace(symbol, bars_.size());
    if (is_new) {
      bars_.push_back({.symbol = symbol, .instrument = instrument});
      traded_.reserve(bars_.capacity());
    }
    slots_.resize(std::max<std::size_t>(slots_.size(), instrument + 1), no_slot);
    slots_[instrument] = entry->second;
  }

  detail::Interval interval_;
  const NameTable* names_;
  TradeTime time_of_;
  BarOptions options_;
  // By outcome: how many of the identical trades that it is about have come.
  std::vector<std::size_t> twins_seen_;
  std::vector<OpenBar> bars_;
  std::vector<std::uint32_t> slots_;  // By instrument.
  std::unordered_map<std::string_view, std::uint32_t> slots_by_symbol_;
  std::vector<std::uint32_t> traded_;  // The slots that have trades in the open interval.
  std::size_t closed_ = 0;             // How many of those have left.
  Counter* in_bars_ = nullptr;
};

Bars::Bars(std::chrono::nanoseconds interval, const NameTable& names, TradeTime time_of,
           BarOptions options)
    : state_(std::make_unique<State>(interval, names, time_of, std::move(options))) {}

Bars::~Bars() = default;

void Bars::open(const Context& context) { state_->open(context); }

std::size_t Bars::push(std::size_t input, std::span<const Item<Trade>> batch, Output<Bar>& output) {
  if (input != 0) [[unlikely]] {
    throw std::logic_error("bars takes one stream that is in time order. Merge its inputs first.");
  }
  return state_->push(batch, output);
}

bool Bars::progress(std::size_t /*input*/, Mark mark, Output<Bar>& output) {
  return state_->move_to(mark.key, std::nullopt, output);
}

bool Bars::finish(std::size_t /*input*/, Output<Bar>& output) {
  return state_->close(std::nullopt, output);
}

void Bars::hand_over(Successors<Trade>& successors) { state_->hand_over(successors); }

}  // namespace tapeline
