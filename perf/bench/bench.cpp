#include "bench/bench.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace tapeline::perf {
namespace {

using Seconds = std::chrono::duration<double>;

// Short enough that contenders meet the host in the same mood.
constexpr Seconds usual_round{0.02};
constexpr double most_in_a_round = 500'000;
constexpr double usual_most_trades = 4'000'000;

std::vector<Contender> contenders_for(const BenchOptions& options) {
  std::vector<Contender> all;
  if (options.path == BenchPath::udp) {
    all = {tapeline_over_udp(options.engine), bare_recv_loop()};
  } else {
    all = {options.path == BenchPath::shm ? tapeline_over_shm(options.engine)
                                          : tapeline_in_memory(options.engine)};
  }
  all.insert(all.end(), {bare_cache_line(), boost_with_a_heap(options.engine.hold),
                         tbb_with_a_heap(options.engine.hold)});
  return all;
}

/// What the rounds at one rate have shown of one contender.
class Tally {
 public:
  explicit Tally(const Contender& contender) : measured_{contender.name, contender.merges} {}

  /// Returns the round's median engine time.
  std::optional<double> add(const Schedule& schedule, std::span<const std::int64_t> releasable,
                            const Emitted& emitted) {
    releasable = measured_.merges ? releasable : std::span(schedule.due).first(releasable.size());
    measured_.late += measured_.merges ? emitted.late : 0;
    if (!releasable.empty()) {
      // Its last tenth, so that one stall at the very end is not taken for falling behind.
      std::int64_t lag = emitted.times[releasable.size() - 1] - releasable.back();
      for (std::size_t trade = releasable.size() * 9 / 10; trade < releasable.size(); ++trade) {
        lag = std::min(lag, emitted.times[trade] - releasable[trade]);
      }
      const auto length = static_cast<double>(std::max<std::int64_t>(releasable.back(), 1)) * 0.9;
      kept_up_.push_back(length / (length + static_cast<double>(std::max<std::int64_t>(lag, 0))));
    }
    return measured_.latency.add(schedule.due, releasable, emitted.times, nanoseconds_a_tick());
  }
  void compare(std::optional<double> theirs, std::optional<double> ours) {
    if (theirs && ours && *ours > 0) {
      ratios_.push_back(*theirs / *ours);
    }
  }

  [[nodiscard]] Measured finish() && {
    measured_.ratio = ratios_.empty() ? std::nullopt : std::optional(median(ratios_));
    measured_.kept_up = kept_up_.empty() ? 0 : median(kept_up_);
    return std::move(measured_);
  }

 private:
  Measured measured_;
  std::vector<double> ratios_;
  std::vector<double> kept_up_;
};

class Bench {
 public:
  Bench(const BenchOptions& options, const BenchProgress& progress)
      : options_(&options),
        progress_(&progress),
        load_(options.load),
        contenders_(contenders_for(options)),
        result_{load_.ports(), options.cores ? *options.cores : TwoCores::usual()} {}

  BenchResult run() && {
    const std::vector<double> rates =
        options_->rates.empty() ? std::vector{usual_rate()} : options_->rates;
    for (const double rate : rates) {
      if (result_.by_rate.empty() || !is_stopped()) {
        result_.by_rate.push_back(measure(rate, Seconds(2)));
      }
    }
    result_.main = result_.by_rate.front();
    if (result_.main.contenders.front().latency.total.count() == 0) {
      throw std::runtime_error(
          "every trade was held until its round ended. Lower --max-hold, or raise --rate.");
    }
    if (options_->sweeps) {
      sweep();
    }
    std::ranges::sort(result_.by_rate, {}, &RatePoint::rate);
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_stopped() const noexcept {
    return progress_->stop != nullptr && *progress_->stop;
  }
  [[nodiscard]] double usual_rate() const noexcept {
    if (options_->load.timing) {
      return std::min(load_.recorded_rate(), 1e9);
    }
    return options_->path == BenchPath::udp ? 50e3 : 1e6;
  }

  void sweep() {
    for (std::int64_t decade = options_->path == BenchPath::udp ? 10'000 : 100'000;
         decade < 1'000'000'000; decade *= 10) {
      for (const std::int64_t step : {1, 2, 5}) {
        const auto rate = static_cast<double>(step * decade);
        auto point = std::ranges::find(result_.by_rate, rate, &RatePoint::rate);
        if (point == result_.by_rate.end() && !is_stopped()) {
          point = result_.by_rate.insert(point, measure(rate, Seconds(0.3)));
        }
        if (is_stopped() || !drop_the_saturated(*point)) {
          return;
        }
      }
    }
  }

  /// Returns whether to go on. Tapeline stays to the end, as every ratio is to it.
  bool drop_the_saturated(const RatePoint& point) {
    const auto fell_behind = [&point](const Contender& one) {
      return point.find(one.name)->is_saturated();
    };
    contenders_.erase(std::remove_if(contenders_.begin() + 1, contenders_.end(), fell_behind),
                      contenders_.end());
    // Peers in memory say nothing of where a socket saturates.
    return !fell_behind(contenders_.front()) ||
           (options_->path == BenchPath::memory &&
            std::any_of(contenders_.begin() + 1, contenders_.end(),
                        [](const Contender& one) { return one.merges; }));
  }

  /// Enough that most are released by other feeds or their hold, and not by the end.
  [[nodiscard]] std::size_t trades_a_round(double rate, double in_all) const noexcept {
    const Seconds hold = options_->engine.hold.value_or(std::chrono::nanoseconds(0));
    const bool holds_often = options_->load.has_quiet_feed || options_->load.timing;
    const double least =
        std::max({std::min(in_all, 1000.0),
                  holds_often ? 10 * hold.count() * rate : 40 * static_cast<double>(result_.ports),
                  10 * static_cast<double>(options_->load.burst), 40.0,
                  4 * Seconds(options_->stall).count() * rate});
    const double usual = std::min({usual_round.count() * rate, in_all, most_in_a_round});
    return static_cast<std::size_t>(std::min(std::max(least, usual), 8 * most_in_a_round));
  }

  RatePoint measure(double rate, Seconds usual_duration) {
    const double in_all = options_->duration
                              ? Seconds(*options_->duration).count() * rate
                              : std::min(usual_duration.count() * rate, usual_most_trades);
    const std::size_t trades = trades_a_round(rate, in_all);
    const auto rounds =
        static_cast<std::size_t>(std::max(std::round(in_all / static_cast<double>(trades)), 1.0));
    std::vector<Tally> tallies(contenders_.begin(), contenders_.end());
    RatePoint point{rate};
    for (; point.rounds < rounds && (point.rounds == 0 || !is_stopped()); ++point.rounds) {
      if (progress_->before_round) {
        progress_->before_round(rate, point.rounds, rounds);
      }
      run_round(load_.next(trades, rate), point.rounds, tallies);
      point.trades += trades;
    }
    for (Tally& tally : tallies) {
      point.contenders.push_back(std::move(tally).finish());
    }
    return point;
  }

  void run_round(const Schedule& schedule, std::size_t round, std::vector<Tally>& tallies) {
    const Hold hold = options_->engine.hold;
    const std::vector<std::int64_t> releasable =
        releasable_times(schedule, hold ? std::optional(ticks_in(*hold)) : std::nullopt);
    const Rig rig{result_.cores, round == 0 ? ticks_in(options_->stall) : 0};
    result_.crossing.add(std::llround(probe_cache_line(rig.cores)));
    std::vector<std::optional<double>> medians(contenders_.size());
    for (std::size_t turn = 0; turn < contenders_.size(); ++turn) {
      const std::size_t index = (round + turn) % contenders_.size();
      try {
        medians[index] =
            tallies[index].add(schedule, releasable, contenders_[index].run(schedule, rig));
      } catch (const std::runtime_error& error) {
        throw std::runtime_error(contenders_[index].name + ": " + error.what());
      }
    }
    for (std::size_t index = 1; index < contenders_.size(); ++index) {
      tallies[index].compare(medians[index], medians.front());
    }
  }

  const BenchOptions* options_;
  const BenchProgress* progress_;
  Load load_;
  std::vector<Contender> contenders_;
  BenchResult result_;
};

}  // namespace

const Measured* RatePoint::find(const std::string& name) const noexcept {
  const auto found = std::ranges::find(contenders, name, &Measured::name);
  return found == contenders.end() ? nullptr : &*found;
}

BenchResult run_bench(const BenchOptions& options, const BenchProgress& progress) {
  return Bench(options, progress).run();
}

}  // namespace tapeline::perf
