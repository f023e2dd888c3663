#include <algorithm>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include <tapeline/core/detail/operators/interval.hpp>
#include <tapeline/core/operators/bars.hpp>

namespace tapeline {
namespace {

// With no negative size and a volume that fits 63 bits, the sum of price times size fits 127.
__extension__ using Turnover = __int128;

/// One symbol's bar in the open interval.
struct OpenBar {
  Bar bar{};
  Turnover turnover = 0;
  std::int64_t first_time = 0;
  std::int64_t last_time = 0;
  std::uint32_t instrument = 0;  ///< Any that has this symbol.
  bool has_trades = false;

  void start(std::int64_t time, std::int64_t price) noexcept {
    bar.open = bar.high = bar.low = bar.close = price;
    bar.volume = 0;
    turnover = 0;
    first_time = last_time = time;
    has_trades = true;
  }

  /// False if the volume would overflow.
  [[nodiscard]] bool add(std::int64_t time, std::int64_t price, std::int64_t size) noexcept {
    std::int64_t volume = 0;
    if (__builtin_add_overflow(bar.volume, size, &volume)) [[unlikely]] {
      return false;
    }
    bar.volume = volume;
    turnover += Turnover{price} * size;
    bar.high = std::max(bar.high, price);
    bar.low = std::min(bar.low, price);
    if (time < first_time) [[unlikely]] {
      first_time = time;
      bar.open = price;
    }
    if (time >= last_time) [[likely]] {
      last_time = time;
      bar.close = price;
    }
    return true;
  }

  /// To the nearest unit, and a half away from zero.
  [[nodiscard]] std::int64_t vwap() const noexcept {
    if (bar.volume == 0) {
      return 0;
    }
    const Turnover half = bar.volume / 2;
    return static_cast<std::int64_t>((turnover < 0 ? turnover - half : turnover + half) /
                                     bar.volume);
  }
};

bool makes_bars(const Trade& trade) noexcept {
  return trade.is_trade() && !trade.has(TradeFlag::no_price) &&
         (trade.kind() == TradeKind::trade || trade.kind() == TradeKind::cross);
}

}  // namespace

class Bars::State {
 public:
  State(std::chrono::nanoseconds length, const NameTable& names, TradeTime time_of)
      : interval_(length), names_(&names), time_of_(time_of) {}

  void open(const Context& context) { in_bars_ = &context.counter("in_bars"); }

  std::size_t push(std::span<const Item<Trade>> batch, Output<Bar>& output) {
    std::size_t taken = 0;
    std::size_t added = 0;
    for (; taken < batch.size(); ++taken) {
      const Trade& trade = batch[taken].value;
      const Stamp stamp = batch[taken].stamp;
      const std::optional<std::int64_t> time = time_of_(trade);
      if (time && !move_to(*time, stamp, output)) [[unlikely]] {
        break;
      }
      if (!makes_bars(trade)) [[unlikely]] {
        output.filter(trade);
      } else if (const std::string_view fault = add(trade, time); fault.empty()) [[likely]] {
        ++added;
      } else if (output.room() > 0) {
        output.reject(trade, fault, stamp);
      } else {
        break;
      }
    }
    in_bars_->add(added);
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
      std::ranges::sort(traded_, {}, [this](std::uint32_t slot) { return bars_[slot].bar.symbol; });
    }
    for (; closed_ < traded_.size(); ++closed_) {
      if (output.room() == 0) {
        return false;
      }
      OpenBar& open = bars_[traded_[closed_]];
      open.bar.time = interval_.start();
      open.bar.vwap = open.vwap();
      open.has_trades = false;
      cause ? output.emit(open.bar, *cause) : output.emit(open.bar);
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
    }
    for (const std::uint32_t slot : std::exchange(traded_, {})) {
      const OpenBar moving = bars_[slot];
      bars_[slot].has_trades = false;
      State& owner = state_of(successors.owner_of({.instrument = moving.instrument}));
      const std::uint32_t new_slot = owner.slot_of(moving.instrument);
      owner.bars_[new_slot] = moving;
      owner.traded_.push_back(new_slot);
    }
    traded_.reserve(bars_.capacity());
  }

 private:
  static constexpr std::uint32_t no_slot = ~std::uint32_t{0};

  /// Returns why the trade was not added, or nothing.
  std::string_view add(const Trade& trade, std::optional<std::int64_t> time) {
    if (!time || *time < interval_.start()) [[unlikely]] {
      return time ? "late for its bar" : "bad_time";
    }
    const std::int64_t size = trade.knows(TradeField::size) ? trade.size : 0;
    if (size < 0) [[unlikely]] {
      return "negative size";
    }
    const std::uint32_t slot = slot_of(trade.instrument);
    OpenBar& open = bars_[slot];
    if (!open.has_trades) [[unlikely]] {
      open.start(*time, trade.price);
      traded_.push_back(slot);
    }
    return open.add(*time, trade.price, size) ? "" : "its bar's volume would overflow";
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
      bars_.push_back({.bar = {.symbol = symbol}, .instrument = instrument});
      traded_.reserve(bars_.capacity());
    }
    slots_.resize(std::max<std::size_t>(slots_.size(), instrument + 1), no_slot);
    slots_[instrument] = entry->second;
  }

  detail::Interval interval_;
  const NameTable* names_;
  TradeTime time_of_;
  std::vector<OpenBar> bars_;
  std::vector<std::uint32_t> slots_;  // By instrument.
  std::unordered_map<std::string_view, std::uint32_t> slots_by_symbol_;
  std::vector<std::uint32_t> traded_;  // The slots that have trades in the open interval.
  std::size_t closed_ = 0;             // How many of those have left.
  Counter* in_bars_ = nullptr;
};

Bars::Bars(std::chrono::nanoseconds interval, const NameTable& names, TradeTime time_of)
    : state_(std::make_unique<State>(interval, names, time_of)) {}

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
