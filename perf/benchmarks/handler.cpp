// A feed handler against the bare receivers, and its own part of the way to shm://.

#include <net/if.h>
#include <unistd.h>

#include "engine/graph/notifying.hpp"
#include "engine/graph/operators.hpp"
#include "feeds/io/files/byte_sink.hpp"
#include "feeds/outputs/shm/publisher.hpp"
#include "feeds/wire/live/packet_recorder.hpp"
#include "perf/bench/feed_handler.hpp"
#include "perf/benchmarks/course.hpp"

namespace tapeline::perf {
namespace {

using namespace std::chrono_literals;

// Several channels get a hold of 0, so that, as in the bare loop, none is waited for.
Hold hold_for(std::size_t channels) { return channels == 1 ? 1ms : 0ms; }

void race_the_floor(benchmark::State& state, const std::string& kind, const Wire& wire) {
  const auto channels = static_cast<std::size_t>(state.range(0));
  const Contender floor = bare_receiver(wire, channels);
  run_course(state, {.row = kind + " p50, channels " + std::to_string(channels) + ", lines " +
                            std::to_string(wire.lines),
                     .ports = channels,
                     .trades = 4000,
                     .apart = 20us,
                     .hold = hold_for(channels),
                     .contenders = {{"tapeline", tapeline_over_udp({hold_for(channels)}, wire)},
                                    {floor.name, floor}},
                     .targets = {{{floor.name}, channels == 1 ? 1 / 1.1 : 1 / 1.15}}});
}

void udp(benchmark::State& state) {
  race_the_floor(state, "UDP", {.lines = static_cast<std::size_t>(state.range(1))});
}

void xdp(benchmark::State& state) {
  if (::if_nametoindex("feed_rx") == 0) {
    state.SkipWithError("it needs the veth pair that perf/run makes as root");
    return;
  }
  race_the_floor(state, "AF_XDP", {.bypasses_kernel = true, .from = "feed_tx", .to = "feed_rx"});
}

/// Notes when it last returned a datagram.
class TimedReceiver final : public feeds::DatagramReceiver {
 public:
  TimedReceiver(FeedHandler::Receiver inner, std::int64_t& returned) noexcept
      : inner_(std::move(inner)), returned_(&returned) {}

  Batch receive(std::int64_t now) override {
    const Batch batch = inner_->receive(now);
    *returned_ = batch.datagrams.empty() ? *returned_ : ticks();
    return batch;
  }
  [[nodiscard]] feeds::Address address() const noexcept override { return inner_->address(); }
  [[nodiscard]] std::uint64_t drops_seen() const noexcept override { return inner_->drops_seen(); }
  [[nodiscard]] std::uint64_t drops_in_all() const noexcept override {
    return inner_->drops_in_all();
  }
  [[nodiscard]] std::size_t buffer_size() const noexcept override { return inner_->buffer_size(); }
  [[nodiscard]] Doorbell& doorbell() noexcept override { return inner_->doorbell(); }

 private:
  FeedHandler::Receiver inner_;
  std::int64_t* returned_;
};

/// Raw recording to nowhere, and a recovery server that a feed with no gaps never asks.
struct Safeguards {
  Safeguards() {
    options.recover = feeds::Address::parse("127.0.0.1:9");
    recorder.record(options);
  }

  std::atomic<std::size_t> survivors{1};
  std::atomic<bool> stop{false};
  feeds::PacketRecorder recorder{
      {.outage = {"null:", &survivors, [](const Diagnostic& /*news*/) {}},
       .open = [](const std::atomic<bool>& /*is_ending*/) { return feeds::open_output("null:"); },
       .buffer = std::size_t{16} << 20U,
       .stop = &stop}};
  feeds::UdpFeedOptions options;
};

double time_to_slot(std::size_t channels, Kinds kinds, const Schedule& schedule,
                    bool has_safeguards = false) {
  Safeguards safeguards;
  std::int64_t returned = 0;
  std::vector<double> times;
  times.reserve(schedule.due.size());
  feeds::Publisher publisher("handler-" + std::to_string(::getpid()),
                             feeds::Publisher::usual_capacity, kinds);
  FeedHandler path(
      {hold_for(channels)}, {}, channels,
      [&](FeedHandler::Receiver inner) {
        return std::make_unique<TimedReceiver>(std::move(inner), returned);
      },
      kinds, has_safeguards ? safeguards.options : feeds::UdpFeedOptions());
  if (has_safeguards) {
    safeguards.recorder.start();
  }
  const auto publish = [&](std::span<const Item<Trade>> trades, const NameTable& /*names*/) {
    publisher.publish(trades);
    const std::int64_t taken = ticks() - returned;
    // The warm-up is all at midnight.
    const Trade& first = trades.front().value;
    if (first.is_trade() != kinds.nbbo && first.ts_event % 1'000'000'000 != 0) {
      times.push_back(static_cast<double>(taken) * nanoseconds_a_tick());
    }
  };
  path.add_outputs = [&](Graph& graph, Stream<Trade> tape, const NameTable& names) {
    publisher.use(names);
    const auto audience = [&] { return engine::Notifying::Audience{{{publish}}}; };
    tape = graph.add(
        "publish",
        std::make_unique<engine::Notifying>(audience, 1, names, engine::Notifying::Statuses()),
        tape);
    const auto trades =
        feeds::trade_expression("kind == 'trade'", feeds::Want::condition, names, {}, kinds);
    return kinds.nbbo ? graph.add("trades", std::make_unique<feeds::Filter<Trade>>(trades), tape)
                      : tape;
  };
  static_cast<void>(run_open_loop(path, schedule));
  if (has_safeguards && safeguards.recorder.finish()) {
    throw std::runtime_error("the raw recording lost packets");
  }
  return median(times);
}

void receiver_to_slot(benchmark::State& state) {
  const auto channels = static_cast<std::size_t>(state.range(0));
  const Kinds kinds{.nbbo = state.range(1) != 0};
  static std::uint64_t seed = 0;
  Schedule schedule;
  Race race(Race::Cores::one);
  race.add("tapeline", [&] { return time_to_slot(channels, kinds, schedule); });
  race.run(state,
           std::string(kinds.nbbo ? "NBBO, " : "") + "receiver to slot, channels " +
               std::to_string(channels),
           {{{"tapeline"}, no_target}}, [&] {
             schedule = Schedule::even(4000 * scale(), channels,
                                       static_cast<double>(ticks_in(20us)), ++seed);
           });
}

void receiver_to_slot_recording(benchmark::State& state) {
  const auto channels = static_cast<std::size_t>(state.range(0));
  static std::uint64_t seed = 0;
  Schedule schedule;
  Race race(Race::Cores::one);
  race.add("tapeline", [&] { return time_to_slot(channels, {}, schedule, true); });
  race.add("with neither", [&] { return time_to_slot(channels, {}, schedule); });
  race.run(state, "recording and recovery, receiver to slot, channels " + std::to_string(channels),
           {{{"with neither"}, no_target}}, [&] {
             schedule = Schedule::even(4000 * scale(), channels,
                                       static_cast<double>(ticks_in(20us)), ++seed);
           });
}

BENCHMARK(udp)
    ->Args({1, 1})
    ->Args({1, 2})
    ->Args({8, 1})
    ->Args({64, 1})
    ->Args({64, 2})
    ->Args({256, 1})
    ->Iterations(3)
    ->UseManualTime();
BENCHMARK(xdp)->Arg(64)->Iterations(3)->UseManualTime();
BENCHMARK(receiver_to_slot)->ArgsProduct({{1, 64}, {0, 1}})->Iterations(3)->UseManualTime();
BENCHMARK(receiver_to_slot_recording)->Arg(1)->Arg(64)->Iterations(3)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
