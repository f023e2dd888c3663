#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <random>
#include <sstream>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/perf/contenders.hpp>
#include <tapeline/perf/hgrm.hpp>
#include <tapeline/perf/latency.hpp>
#include <tapeline/perf/latency_race.hpp>
#include <tapeline/perf/load.hpp>
#include <tapeline/perf/page.hpp>

#include "perf/rig/merger_path.hpp"

namespace tapeline::perf {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Schedule, ATradeIsReleasableOnceEveryOtherPortHasSpokenOrItsHoldHasRunOut) {
  const Schedule schedule{.ports = 3, .due = {0, 10, 20, 30, 40, 50}, .port = {0, 0, 1, 2, 0, 0}};
  EXPECT_THAT(releasable_times(schedule), ElementsAre(30, 30, 40));
  EXPECT_THAT(releasable_times(schedule, 15), ElementsAre(15, 25, 35, 45));
}

TEST(Schedule, BurstsKeepTheMeanRateAndNoTwoKeysAreEqual) {
  EXPECT_THAT(Schedule::even(7, 2, 100, 1, 3).due, ElementsAre(0, 1, 2, 300, 301, 302, 600));
}

TEST(Schedule, ATimingIsStretchedAndGoesRoundWithItsLongPausesCut) {
  const LoadShape shape{.has_quiet_feed = true,
                        .timing = Timing{2, {{0, 1}, {5'000'000, 0}, {3'600'000'000'000, 1}}}};
  Load load(shape);
  EXPECT_DOUBLE_EQ(load.recorded_rate(), 200);
  const Schedule schedule = load.next(5, 400, {});
  EXPECT_EQ(schedule.ports, 3U);
  EXPECT_THAT(schedule.port, ElementsAre(1, 0, 1, 1, 0));
  EXPECT_NEAR(static_cast<double>(schedule.due[2]) * nanoseconds_a_tick(), 7'500'000, 10);
}

TEST(Schedule, RoundsOfATimingAreOfEqualLengthAndSpreadOverAllOfIt) {
  LoadShape shape{.timing = Timing{2}};
  // A slow half on one feed, and a busy half on the other.
  for (std::int64_t time = 0; time < 2'000'000; time += time < 1'000'000 ? 10'000 : 100) {
    shape.timing->arrivals.push_back({time, time < 1'000'000 ? 0U : 1U});
  }
  Load load(shape);
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_THAT(load.next(1010, 1e6, {0, 2}).port,
                testing::AllOf(testing::Each(0U), testing::SizeIs(20)));
    EXPECT_THAT(load.next(1010, 1e6, {1, 2}).port,
                testing::AllOf(testing::Each(1U), testing::SizeIs(2000)));
  }
}

TEST(Latency, SplitsIntoWaitingAndTheEngine) {
  using Times = std::vector<std::int64_t>;
  Latency latency;
  EXPECT_EQ(latency.add(Times{100, 101}, Times{130}, Times{134, 999}, 0.5), 2);
  EXPECT_EQ(latency.total.greatest(), 17);
  EXPECT_EQ(latency.wait.greatest(), 15);
  EXPECT_EQ(latency.engine.greatest(), 2);
}

TEST(Latency, ExactQuantilesAreTheNearestRank) {
  std::vector<double> samples(2000);
  std::iota(samples.rbegin(), samples.rend(), 1);
  for (const auto& [share, rank] : {std::pair(0.5, 1000), {0.999, 1998}, {0.0, 1}, {1.0, 2000}}) {
    EXPECT_EQ(exact_quantile(samples, share), rank);
  }
}

TEST(Latency, TheHistogramIsNeverBelowTheExactQuantileOrOnePartIn128AboveIt) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    std::mt19937_64 random(seed);
    std::lognormal_distribution<double> spread(3 + (0.5 * static_cast<double>(seed)), 2.5);
    std::vector<double> samples(20'011);
    Histogram histogram;
    for (double& sample : samples) {
      sample = std::floor(spread(random));
      histogram.add(static_cast<std::int64_t>(sample));
    }
    for (const double share : {0.001, 0.25, 0.5, 0.9, 0.99, 0.999, 0.9999}) {
      const double exact = exact_quantile(samples, share);
      EXPECT_THAT(static_cast<double>(histogram.quantile(share)),
                  testing::AllOf(testing::Ge(exact), testing::Le(exact * 129 / 128)))
          << "seed " << seed << ", share " << share;
    }
    EXPECT_EQ(static_cast<double>(histogram.quantile(1)), std::ranges::max(samples));
    const double mean = std::reduce(samples.begin(), samples.end()) / 20'011;
    EXPECT_NEAR(histogram.mean(), mean, mean / 128);
  }
}

TEST(Hgrm, HasHdrHistogramsLayout) {
  Histogram histogram;
  for (const std::int64_t value : {100, 100, 200, 200}) {
    histogram.add(value);
  }
  EXPECT_EQ(as_hgrm(histogram),
            "       Value     Percentile TotalCount 1/(1-Percentile)\n\n"
            "       0.100 0.000000000000          2           1.00\n"
            "       0.100 0.100000000000          2           1.11\n"
            "       0.100 0.200000000000          2           1.25\n"
            "       0.100 0.300000000000          2           1.43\n"
            "       0.100 0.400000000000          2           1.67\n"
            "       0.100 0.500000000000          2           2.00\n"
            "       0.200 0.550000000000          4           2.22\n"
            "       0.200 1.000000000000          4\n"
            "#[Mean    =        0.150, StdDeviation   =        0.050]\n"
            "#[Max     =        0.200, Total count    =            4]\n"
            "#[Buckets =            1, SubBuckets     =          256]\n");
}

TEST(Page, AllThatItIsGivenStaysText) {
  const std::string text = "<script>'\"&\x01\xff";
  Page page(text);
  page.heading(text);
  page.paragraph(text);
  page.facts({{text}, {text}});
  page.begin_section(text, true);
  page.preformatted(text);
  page.end_section();
  const Axis axis = Axis::spanning(text, 3, 3, [&](double /*value*/) { return text + '.'; });
  page.plot({text, axis, axis, {{text, 0, false, {{0, 1e9, text}}}}});
  EXPECT_THAT(page.html(), HasSubstr("&#60;script&#62;&#39;&#34;&#38;?"));
  EXPECT_THAT(page.html(), Not(testing::ContainsRegex("<script|\x01|nan|inf")));
  EXPECT_EQ(page.html().find('\xff'), std::string::npos);
}

TEST(Page, AxesEndOnRoundNumbers) {
  const auto ticks_of = [](const Axis& axis) {
    std::string labels;
    std::ranges::for_each(axis.ticks, [&](const Axis::Tick& tick) { labels += tick.label + ' '; });
    return labels;
  };
  const auto label = [](double value) { return (std::ostringstream() << value).str(); };
  EXPECT_EQ(ticks_of(Axis::spanning("", 70, 600, label)), "50 100 200 500 1000 ");
  EXPECT_EQ(ticks_of(Axis::spanning("", 70, 60'000, label)), "10 100 1000 10000 100000 ");
  EXPECT_EQ(ticks_of(Axis::linear("", -30, 130, label)), "-50 0 50 100 150 ");
  EXPECT_EQ(ticks_of(Axis::linear("", 0, 0, label)), "0 1 ");
  const auto of_times = [&](std::chrono::nanoseconds start, std::chrono::nanoseconds length) {
    return ticks_of(Axis::of_times(start.count(), length.count()));
  };
  EXPECT_EQ(of_times(14h + 30min, 390min), " 15:00 16:00 17:00 18:00 19:00 20:00 21:00  ");
  EXPECT_EQ(of_times(20h, 20h), " 21:00 1970-01-02 03:00 06:00 09:00 12:00 15:00  ");
  EXPECT_EQ(of_times(1s, 2ms), " 00:00:01.000 00:00:01.001 00:00:01.002  ");
}

TEST(Arrivals, RefusesAnOutputThatIsNotTheInputWholeAndInOrder) {
  const auto fault_in = [](std::initializer_list<int> numbers) -> std::string {
    Arrivals arrivals(3, 0);
    for (const int number : numbers) {
      arrivals.note(static_cast<std::uint64_t>(std::abs(number)), number < 0);
    }
    try {
      return std::to_string(arrivals.check(0).late) + " late";
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  };
  EXPECT_EQ(fault_in({0, 1, 2}), "0 late");
  EXPECT_EQ(fault_in({0, 2, -1}), "1 late");
  EXPECT_THAT(fault_in({0, 2, 1}), HasSubstr("trade 1 came after a later one"));
  EXPECT_THAT(fault_in({0, 2}), HasSubstr("2 trades came out of 3"));
  EXPECT_THAT(fault_in({0, 1, 2, 2, 2}), HasSubstr("5 trades came out of 3"));
  EXPECT_THAT(fault_in({0, 1, 1}), HasSubstr("trade 1 came more often"));
  EXPECT_THAT(fault_in({0, 1, 7}), HasSubstr("trade 7 came more often"));
}

class OpenLoop : public testing::Test {
  void SetUp() override {
    try {
      static_cast<void>(TwoCores::usual());
    } catch (const TooFewCores& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

// A busy host can only add slow samples, so the bounds are all from below.
TEST_F(OpenLoop, OneStallOf100msAt1000ASecondSlowsAHundredSamplesAndNotOne) {
  const Schedule schedule = Schedule::even(400, 1, static_cast<double>(ticks_in(1ms)), 1);
  const Emitted emitted = tapeline_in_memory({}).run(schedule, {.stall = ticks_in(100ms)});
  Latency latency;
  latency.add(schedule.due, releasable_times(schedule), emitted.times, nanoseconds_a_tick());
  const auto slower_than = [&](std::chrono::nanoseconds time) {
    return latency.total.count() - latency.total.count_up_to(time.count());
  };
  EXPECT_GE(slower_than(500us), 100U);
  EXPECT_GE(slower_than(50ms), 49U);
  EXPECT_GE(latency.total.greatest(), 99'900'000);
}

TEST_F(OpenLoop, NoMergeReleasesATradeBeforeItCould) {
  for (const Hold hold : {Hold(), Hold(200us)}) {
    Schedule schedule = Schedule::even(300, 3, static_cast<double>(ticks_in(5us)), 2);
    schedule.ports += hold ? 1U : 0U;
    const auto releasable =
        releasable_times(schedule, hold ? std::optional(ticks_in(*hold)) : std::nullopt);
    ASSERT_GT(releasable.size(), 200U);
    const Engine spread{hold, Spread{DispatchStyle::hash, 3}};
    for (const Contender& one :
         {tapeline_in_memory({hold}), tapeline_in_memory(spread), tapeline_over_shm({hold}),
          tapeline_over_udp(spread, {.lines = 2}), boost_with_a_heap(hold)}) {
      const Emitted emitted = one.run(schedule, {});
      // The sockets' hold is on another clock than the rig's.
      EXPECT_TRUE(std::equal(releasable.begin(), releasable.end(), emitted.times.begin(),
                             [](auto from, auto to) { return from <= to + ticks_in(2us); }))
          << one.name;
    }
  }
}

struct FailingPath : MergerPath<> {
  using MergerPath::MergerPath;
  static void poll(Arrivals& /*sink*/) { throw std::runtime_error("the consumer failed"); }
};

TEST_F(OpenLoop, AConsumerThatFailsDoesNotLeaveTheProducerWaiting) {
  FailingPath path(1);
  EXPECT_THAT([&] { static_cast<void>(run_open_loop(path, Schedule::even(20'000, 1, 1, 1))); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("the consumer failed")));
}

constexpr std::size_t race_length = 200;
const BenchOptions short_race{.load = {.ports = 1}, .rates = {1e6}, .duration = 200us};

/// It holds a whole round, and loses the trade with that number.
template <std::uint64_t Lost>
class LossyQueue {
 public:
  bool push(const Trade& trade) {
    if (trade.seq != Lost) {
      trades_.at(pushed_) = trade;
      ++pushed_;
    }
    return true;
  }
  bool pop(Trade& trade) {
    if (popped_ == pushed_) {
      return false;
    }
    trade = trades_.at(popped_++);
    return true;
  }

 private:
  std::vector<Trade> trades_ = std::vector<Trade>(race_length);
  std::atomic<std::size_t> pushed_{0};
  std::size_t popped_ = 0;
};

class Changing final : public Operator<Trade, Trade> {
 public:
  explicit Changing(void (*change)(Trade&)) noexcept : change_(change) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    batch = batch.first(std::min(batch.size(), output.room()));
    for (Item<Trade> item : batch) {
      change_(item.value);
      output.emit(item);
    }
    return batch.size();
  }

 private:
  void (*change_)(Trade&);
};

MakeOperator changing(void (*change)(Trade&)) {
  return [change] { return std::make_unique<Changing>(change); };
}

std::string fault_of(const LatencyRace& race) {
  try {
    return race.run().text();
  } catch (const std::exception& error) {
    return error.what();
  }
}

TEST_F(OpenLoop, AnOperatorsOwnTimeShowsInItsRow) {
  const auto dawdle = [](Trade& /*trade*/) {
    for (const std::int64_t until = ticks() + ticks_in(30us); ticks() < until;) {
    }
  };
  const BenchReport report = LatencyRace(short_race)
                                 .add_queue<LossyQueue<race_length>>("sound")
                                 .add_operator("slow", changing(dawdle))
                                 .run();
  // It is sent a trade each microsecond, so the middle one has a hundred before it.
  EXPECT_GE(report.result.main.find("slow")->latency.engine.quantile(0.5), 100 * 28'000);
  EXPECT_GT(report.result.main.find("sound")->latency.engine.count(), race_length * 9 / 10);
  EXPECT_THAT(report.text(), HasSubstr("\nempty operator "));
}

TEST_F(OpenLoop, AContenderThatLosesOrReordersTradesIsNamed) {
  EXPECT_THAT(fault_of(LatencyRace(short_race).add_queue<LossyQueue<7>>("lossy")),
              testing::MatchesRegex("lossy: .* 199 trades came out of 200"));
  const MakeOperator swapping = changing([](Trade& trade) { trade.seq ^= 1U; });
  EXPECT_THAT(fault_of(LatencyRace(short_race).add_operator("swapping", swapping)),
              testing::MatchesRegex("swapping: .* trade 0 came after a later one.*"));
}

TEST(LatencyRace, RefusesOptionsThatCannotBeRun) {
  EXPECT_THAT(fault_of(LatencyRace({.load = {.ports = 0}})), HasSubstr("1 or more"));
  EXPECT_THAT(fault_of(LatencyRace({.rates = {0}})), HasSubstr("each rate"));
  EXPECT_THAT(fault_of(LatencyRace({.duration = 0s})), HasSubstr("duration"));
  EXPECT_THAT(fault_of(LatencyRace({.load = {.has_quiet_feed = true}})), HasSubstr("engine.hold"));
  EXPECT_THAT(fault_of(LatencyRace().add_queue<LossyQueue<7>>(our_name)), HasSubstr("Rename"));
  EXPECT_THROW(LatencyRace({.path = BenchPath::udp}), std::invalid_argument);
  EXPECT_THROW(LatencyRace().add_operator("none", {}), std::invalid_argument);
}

}  // namespace
}  // namespace tapeline::perf
