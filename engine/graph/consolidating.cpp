#include "engine/graph/consolidating.hpp"

#include <algorithm>
#include <deque>
#include <limits>

#include <tapeline/core/consolidator.hpp>

#include "feeds/io/bytes/huge_pages.hpp"
#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/stream_end.hpp"

namespace tapeline::engine {
namespace {

class Consolidating final : public Operator<Trade, Trade> {
 public:
  explicit Consolidating(const Consolidation& setup) noexcept
      : setup_(setup), from_(setup.from.value_or(std::numeric_limits<std::int64_t>::min())) {}

  void open(const Context& context) override {
    quotes_ = &context.counter(quotes_consolidated);
    contested_ = &context.counter(recordings_contested);
    markets_.emplace(*setup_.names, &pages_);
  }

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    Consolidator& markets = markets_.value();
    room_ = send_second(output) ? output.room() : 0;
    std::size_t taken = 0;
    for (; taken < batch.size() && room_ > 0; ++taken) {
      if (!ended_.empty() && !withdraw_before(batch[taken].value, markets, output)) [[unlikely]] {
        break;
      }
      markets.prefetch_place(batch[std::min(taken + 24, batch.size() - 1)].value);
      markets.prefetch_market(batch[std::min(taken + 16, batch.size() - 1)].value);
      markets.prefetch_rivals(batch[std::min(taken + 8, batch.size() - 1)].value);
      take(batch[taken].value, markets, output);
    }
    if (taken > 0 && !batch[taken - 1].value.has(TradeFlag::bad_time)) {
      reached_ = std::max(reached_, batch[taken - 1].value.*setup_.key);
    }
    contested_->set(markets.contested());
    return taken;
  }

  bool control(std::size_t input, const Item<Trade>& record, Output<Trade>& output) override {
    if (record.value.tag() == RecordTag::last_quote) {
      expect_withdrawal(record.value);
      return true;
    }
    return send_second(output) && Operator::control(input, record, output);
  }
  bool progress(std::size_t input, Mark mark, Output<Trade>& output) override {
    mark.key = ended_.empty() ? mark.key : std::min(mark.key, ended_.front().*setup_.key);
    reached_ = std::max(reached_, mark.key);
    return send_second(output) && Operator::progress(input, mark, output);
  }
  bool finish(std::size_t /*input*/, Output<Trade>& output) override { return send_second(output); }

  Step poll(std::chrono::nanoseconds /*now*/, Output<Trade>& output) override {
    return {.work = second_ && send_second(output) ? 1U : 0U};
  }

 private:
  void take(Trade record, Consolidator& markets, Output<Trade>& output) {
    const RecordTag tag = record.tag();
    if (tag == RecordTag::trade || tag == RecordTag::level) {
      if (tag == RecordTag::trade && setup_.kinds.prevailing) {
        give(record_of(markets.prevailing(record), RecordTag::prevailing), output);
      }
      give(record, output);
      return;
    }
    quotes_->add(1);
    const bool is_wanted = record.*setup_.key >= from_;
    const std::optional<Nbbo> changed =
        tag == RecordTag::quote && gives_way(record) ? std::nullopt : markets.update(record);
    const bool gives_quote = is_wanted && tag == RecordTag::quote && setup_.kinds.quotes;
    const bool gives_nbbo = is_wanted && changed && setup_.kinds.nbbo;
    if (gives_quote) {
      // Whoever reads both again must not work the NBBO out twice.
      set_gives_way(record, setup_.kinds.nbbo);
      give(record, output);
    }
    if (gives_nbbo) {
      give(record_of(*changed), output);
    } else if (!gives_quote) {
      output.filter(record);
    }
  }

  void expect_withdrawal(const Trade& record) {
    const feeds::StreamEnd end = feeds::stream_end_in(record);
    const auto due = [](std::int64_t heard) {
      return feeds::after(heard, feeds::usual_silence.count());
    };
    Trade empty = end.is_of_nbbo ? record_of(Nbbo{due(end.ts_event), due(end.ts_recv)})
                                 : record_of(Quote{due(end.ts_event), due(end.ts_recv)});
    empty.instrument = end.instrument;
    empty.ts_recv = record.knows(TradeField::ts_recv) ? empty.ts_recv : 0;
    empty.set_known(TradeField::ts_recv, record.knows(TradeField::ts_recv));
    empty.*setup_.key = std::max(empty.*setup_.key, reached_);
    markets_.value().expect_withdrawal(empty);
    ended_.insert(std::ranges::upper_bound(ended_, empty.*setup_.key, {}, setup_.key), empty);
  }

  /// Inputs seldom end in the same instant, so the quotes of one are withdrawn only if the day
  /// goes on for as long as makes a live feed dead. Returns whether there is room for `next`.
  [[gnu::cold]] bool withdraw_before(const Trade& next, Consolidator& markets,
                                     Output<Trade>& output) {
    for (; !next.has(TradeFlag::bad_time) && room_ > 0 && !ended_.empty() &&
           ended_.front().*setup_.key < next.*setup_.key;
         ended_.pop_front()) {
      const Trade& empty = ended_.front();
      const std::optional<Nbbo> changed = Consolidator::is_overnight(empty.ts_event, next.ts_event)
                                              ? std::nullopt
                                              : markets.withdraw(empty);
      if (changed && setup_.kinds.nbbo && empty.*setup_.key >= from_) {
        give(record_of(*changed), output);
      }
    }
    return room_ > 0;
  }

  void give(const Trade& record, Output<Trade>& output) {
    if (room_ > 0) [[likely]] {
      --room_;
      output.emit(record);
    } else {
      second_ = record;
    }
  }

  /// Whether none is left waiting.
  bool send_second(Output<Trade>& output) {
    if (second_ && output.room() > 0) {
      output.emit(*second_);
      second_.reset();
    }
    return !second_;
  }

  Consolidation setup_;
  std::int64_t from_;
  feeds::HugePages pages_;
  std::optional<Consolidator> markets_;
  std::size_t room_ = 0;
  std::optional<Trade> second_;  // A record gives two at most, and there is room for the first.
  std::int64_t reached_ = std::numeric_limits<std::int64_t>::min();
  std::deque<Trade> ended_;  // Withdrawals, with the times at which they are due.
  Counter* quotes_ = nullptr;
  Counter* contested_ = nullptr;
};

}  // namespace

std::unique_ptr<Operator<Trade, Trade>> make_consolidating(const Consolidation& setup) {
  return std::make_unique<Consolidating>(setup);
}

}  // namespace tapeline::engine
