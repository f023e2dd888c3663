#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <tapeline/perf/bench.hpp>

#include "perf/bench/round_plan.hpp"

namespace tapeline::perf {
namespace {

// Seconds for each contender.
constexpr double at_a_named_rate = 2;
constexpr double in_a_sweep = 0.3;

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

void check_options(const BenchOptions& options) {
  const auto require = [](bool holds, const std::string& why) {
    if (!holds) {
      throw std::invalid_argument(why);
    }
  };
  const LoadShape& load = options.load;
  require(load.ports > 0 && load.burst > 0, "load.ports and load.burst must be 1 or more.");
  require(std::ranges::all_of(options.rates, [](double rate) { return rate >= 1 && rate <= 1e9; }),
          "each rate must be from 1 to 1e9 trades a second.");
  require(!options.duration || options.duration->count() > 0, "the duration must be above 0.");
  require(options.engine.hold || !(load.has_quiet_feed || load.timing),
          "a quiet feed or a timing would stop the merge. Set engine.hold.");
  require(!options.cores || !options.cores->consumer.empty(), "cores.consumer must name a CPU.");
  const std::vector<Contender> all = contenders_for(options);
  for (const Contender& one : all) {
    require(std::ranges::count(all, one.name, &Contender::name) == 1,
            "two contenders are named '" + one.name + "'. Rename one.");
  }
}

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
      if (const RoundPlan plan = plan_for(rate, at_a_named_rate); !plan.obstacle.empty()) {
        throw std::invalid_argument(plan.obstacle);
      }
    }
    for (const double rate : rates) {
      if (result_.by_rate.empty() || !is_stopped()) {
        result_.by_rate.push_back(measure(rate, plan_for(rate, at_a_named_rate)));
      }
    }
    result_.main = result_.by_rate.front();
    if (result_.main.contenders.front().latency.total.count() == 0) {
      throw std::runtime_error(
          "every trade was held until its round ended. Lower --max-hold, or raise --round or "
          "--duration.");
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
    return options_->sends_packets() ? 50e3 : 1e6;
  }

  void sweep() {
    for (std::int64_t decade = options_->sends_packets() ? 10'000 : 100'000; decade < 1'000'000'000;
         decade *= 10) {
      for (const std::int64_t step : {1, 2, 5}) {
        const auto rate = static_cast<double>(step * decade);
        auto point = std::ranges::find(result_.by_rate, rate, &RatePoint::rate);
        if (point == result_.by_rate.end() && !is_stopped()) {
          const RoundPlan plan = plan_for(rate, in_a_sweep);
          if (!plan.obstacle.empty()) {
            continue;
          }
          point = result_.by_rate.insert(point, measure_and_confirm(rate, plan));
        }
        if (is_stopped() || !drop_the_saturated(*point)) {
          return;
        }
      }
    }
  }

  /// Returns whether to go on. Tapeline stays to the end, as every ratio is to it.
  bool drop_the_saturated(const RatePoint& point) {
    const auto fell_behind = [&](const Contender& one) {
      return point.find(one.name)->is_saturated() &&
             (point.rate >= result_.main.rate || result_.main.find(one.name)->is_saturated());
    };
    contenders_.erase(std::remove_if(contenders_.begin() + 1, contenders_.end(), fell_behind),
                      contenders_.end());
    // Peers in memory say nothing of where a socket saturates.
    return !fell_behind(contenders_.front()) ||
           (options_->path == BenchPath::memory &&
            std::any_of(contenders_.begin() + 1, contenders_.end(),
                        [](const Contender& one) { return one.merges; }));
  }

  [[nodiscard]] RoundPlan plan_for(double rate, double usual) const {
    return RoundPlan::of(*options_, result_.ports, rate, usual);
  }

  // A pause of the host's can pass for saturation, but seldom twice.
  RatePoint measure_and_confirm(double rate, const RoundPlan& plan) {
    const auto saturated_in = [](const RatePoint& point) {
      return std::ranges::count_if(point.contenders, &Measured::is_saturated);
    };
    RatePoint first = measure(rate, plan);
    if (saturated_in(first) == 0 || is_stopped()) {
      return first;
    }
    RatePoint second = measure(rate, plan);
    return std::move(saturated_in(second) < saturated_in(first) ? second : first);
  }

  RatePoint measure(double rate, const RoundPlan& plan) {
    std::vector<Tally> tallies(contenders_.begin(), contenders_.end());
    RatePoint point{.rate = rate,
                    .round_length = std::chrono::nanoseconds(
                        std::llround(1e9 * static_cast<double>(plan.trades) / rate))};
    for (; point.rounds < plan.rounds && (point.rounds == 0 || !is_stopped()); ++point.rounds) {
      if (progress_->before_round) {
        progress_->before_round(rate, point.rounds, plan.rounds);
      }
      const Schedule schedule = load_.next(plan.trades, rate, {point.rounds, plan.rounds});
      run_round(schedule, point.rounds, tallies);
      point.trades += schedule.due.size();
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
        const Emitted emitted = contenders_[index].run(schedule, rig);
        // One thread sends in key order, and only sockets can change that.
        if (emitted.late > 0 && contenders_[index].merges && !options_->sends_packets()) {
          throw std::runtime_error("it flagged trades as late that were sent in order");
        }
        medians[index] = tallies[index].add(schedule, releasable, emitted);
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

std::vector<Contender> contenders_for(const BenchOptions& options) {
  std::vector<Contender> all;
  if (options.sends_packets()) {
    const Wire wire{1, options.path == BenchPath::xdp, options.send_interface,
                    options.receive_interface};
    all = {tapeline_over_udp(options.engine, wire),
           bare_receiver(wire, Load(options.load).ports())};
  } else {
    all = {options.path == BenchPath::shm ? tapeline_over_shm(options.engine)
                                          : tapeline_in_memory(options.engine)};
  }
  all.insert(all.end(), {bare_cache_line(), boost_with_a_heap(options.engine.hold),
                         tbb_with_a_heap(options.engine.hold)});
  all.insert(all.end(), options.others.begin(), options.others.end());
  return all;
}

BenchResult run_bench(const BenchOptions& options, const BenchProgress& progress) {
  check_options(options);
  return Bench(options, progress).run();
}

}  // namespace tapeline::perf
