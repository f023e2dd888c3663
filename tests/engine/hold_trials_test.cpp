#include "engine/surveys/hold_trials.hpp"

#include <array>
#include <filesystem>
#include <limits>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "engine/graph/record_context.hpp"
#include "engine/surveys/promise_filter.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {
namespace {

using std::chrono::nanoseconds;

/// Streams at different distances, whose times often tie and now and then step back.
class RandomStreams final : public DecodedFeed {
 public:
  static constexpr std::size_t count = 4;

  RandomStreams(unsigned seed, std::int64_t lead) : random_(seed), lead_(lead) {}

  Flow step(const Observer& observer) override {
    for (std::int64_t left = below(300); left > 0; --left) {
      now_ += below(4);
      const auto stream = static_cast<std::size_t>(std::min(below(6), std::int64_t{count - 1}));
      std::int64_t& time = times_[stream];
      time = std::max(time, now_ + lead_ - 10 * static_cast<std::int64_t>(stream) - below(8));
      std::vector<Trade> sent(below(25) == 0 ? static_cast<std::size_t>(1 + below(2)) : 0,
                              {.ts_event = time - (below(10) == 0 ? below(60) : 0),
                               .ts_recv = now_ - (below(20) == 0 ? below(50) : 0),
                               .instrument = static_cast<std::uint32_t>(stream)});
      trades[stream] += sent.size();
      observer({stream, now_, sent, below(50) == 0 ? TradeOutlet::no_progress : time});
    }
    return ++steps_ == 40 ? Flow::end : Flow::data;
  }
  [[nodiscard]] int descriptor() const noexcept override { return -1; }
  [[nodiscard]] Tally tally() const noexcept override { return {}; }

  std::array<std::uint64_t, count> trades{};

 private:
  std::int64_t below(unsigned bound) { return static_cast<std::int64_t>(random_() % bound); }

  std::mt19937 random_;
  std::int64_t lead_;
  std::int64_t now_ = 1000;
  std::array<std::int64_t, count> times_{};
  int steps_ = 0;
};

struct RecordedStreams {
  explicit RecordedStreams(unsigned seed, std::int64_t lead = 0) : streams(seed, lead) {
    DecodedChunk chunk;
    for (Flow flow = Flow::data; flow != Flow::end;) {
      flow = chunk.take_from(streams);
      whole.append(chunk);
      packets += chunk.packets.size();
      filter.thin(chunk);
      thinned.append(chunk);
      packets_kept += chunk.packets.size();
    }
  }

  HoldOutcome trial(Recording& recording, MergeOptions options,
                    std::uint64_t most_late = std::numeric_limits<std::uint64_t>::max()) {
    options.marks = false;
    options.ports = RandomStreams::count;
    options.port_reorder.resize(RandomStreams::count);
    std::vector<std::size_t> ports(RandomStreams::count);
    std::iota(ports.begin(), ports.end(), 0U);
    std::vector<CaptureMergeSetup> setups(1);
    setups[0] = {
        .port_of_stream = ports,
        .orders_advance_ports = true,
        .options = options,
        .merge = engine::make_timed_merge({"merge", options, {}}, {.trade_key = &Trade::ts_event})};
    for (const std::uint64_t trades : streams.trades) {
      setups[0].ports.push_back({.trades = trades});
    }
    return try_holds(recording, std::move(setups), ports, workers, most_late).front();
  }

  RandomStreams streams;
  Recording whole{std::filesystem::temp_directory_path()};
  Recording thinned{std::filesystem::temp_directory_path()};
  PromiseFilter filter;
  std::size_t packets = 0;
  std::size_t packets_kept = 0;
  Workers workers;
};

/// The delays are short enough for the histograms to keep them exactly.
auto figures_of(const HoldOutcome& outcome) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, double, std::int64_t>> figures;
  figures.reserve(outcome.feeds.size());
  for (const HoldOutcome::Part& feed : outcome.feeds) {
    figures.emplace_back(feed.late, feed.delay.count(), feed.delay.mean(), feed.delay.greatest());
  }
  return figures;
}

TEST(PromiseFilter, ChangesNoOutcomeOfAFixedHold) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    RecordedStreams recorded(seed);
    EXPECT_LT(recorded.packets_kept, recorded.packets / 2);
    for (const Ties ties : {Ties::port, Ties::arrival}) {
      for (const int hold : {0, 7, 30, 200}) {
        const MergeOptions options{.ties = ties, .max_hold = nanoseconds(hold)};
        ASSERT_TRUE(recorded.filter.is_exact_for(options));
        const HoldOutcome expected = recorded.trial(recorded.whole, options);
        ASSERT_GT(expected.all.late, 0);
        ASSERT_EQ(figures_of(recorded.trial(recorded.thinned, options)), figures_of(expected))
            << "seed " << seed << ", hold " << hold;
      }
    }
  }
}

TEST(PromiseFilter, IsNotForMergesThatUseEveryPromise) {
  const RecordedStreams recorded(1, 100);
  EXPECT_TRUE(recorded.filter.is_exact_for({.max_ahead = nanoseconds(200)}));
  EXPECT_FALSE(recorded.filter.is_exact_for({.max_ahead = nanoseconds(50)}));
  EXPECT_FALSE(recorded.filter.is_exact_for({.port_reorder = {0, 1}}));
  EXPECT_FALSE(recorded.filter.is_exact_for({.late_target = 0.01}));
}

TEST(HoldTrials, AreGivenUpOnlyOnceTooManyTradesWereLate) {
  RecordedStreams recorded(1);
  const MergeOptions options{.max_hold = nanoseconds(0)};
  const HoldOutcome all = recorded.trial(recorded.whole, options);
  EXPECT_EQ(figures_of(recorded.trial(recorded.whole, options, all.all.late)), figures_of(all));
  const HoldOutcome part = recorded.trial(recorded.whole, options, all.all.late / 4);
  EXPECT_GT(part.all.late, all.all.late / 4);
  EXPECT_LT(part.all.delay.count(), all.all.delay.count() / 2);
}

TEST(Recording, GivesBackExtremeTimesAndEmptyChunks) {
  using Limits = std::numeric_limits<std::int64_t>;
  DecodedChunk chunk{.packets = {}, .trades = {{.price = 5}, {.price = 6}}};
  chunk.packets = {{700, Limits::min(), {}, Limits::max(), nanoseconds(-3)},
                   {0, Limits::max(), chunk.trades, Limits::min(), nanoseconds::max()}};
  Recording recording(std::filesystem::temp_directory_path());
  recording.append({});
  recording.append(chunk);
  DecodedChunk read;
  ASSERT_TRUE(recording.read(read));
  EXPECT_TRUE(read.packets.empty());
  ASSERT_TRUE(recording.read(read));
  const auto fields = [](const DecodedFeed::Decoded& one) {
    return std::tuple(one.stream, one.now, one.trades.size(), one.progress, one.clock_lead);
  };
  ASSERT_TRUE(std::ranges::equal(read.packets, chunk.packets, {}, fields, fields));
  EXPECT_EQ(read.packets[1].trades[1].price, 6);
  EXPECT_FALSE(recording.read(read));
}

}  // namespace
}  // namespace tapeline::feeds
