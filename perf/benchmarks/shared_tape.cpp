// shm:// alone, from a publisher on one core to a subscriber on the other.

#include <atomic>
#include <csignal>
#include <optional>

#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/popo/publisher.hpp>
#include <iceoryx_posh/popo/subscriber.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>
#include <sys/prctl.h>
#include <unistd.h>

#include <tapeline/feeds/subscriber.hpp>

#include "feeds/outputs/shm/publisher.hpp"
#include "perf/bench/graph_tail.hpp"
#include "perf/benchmarks/course.hpp"

namespace tapeline::perf {
namespace {

using namespace std::chrono_literals;

class SharedTape {
 public:
  SharedTape() { publisher_.use(symbol_names()); }

  bool try_push(std::uint32_t /*port*/, const Trade& trade) {
    const Item<Trade> item(trade);
    publish({&item, 1});
    return true;
  }
  void publish(std::span<const Item<Trade>> trades) { publisher_.publish(trades); }
  void close() { publisher_.finish(); }

  void poll(auto&& sink) {
    subscriber_.poll([&]<class Event>(const Event& event) {
      if constexpr (std::is_same_v<Event, Trade>) {
        sink(event);
      } else {
        is_done_ = true;
      }
    });
  }
  [[nodiscard]] bool done() const noexcept { return is_done_; }

 private:
  std::string name_ = "race-" + std::to_string(::getpid());
  feeds::Publisher publisher_{name_};
  alignas(2 * cache_line)
      Subscriber subscriber_ = Subscriber::open(name_, Subscriber::Start::first).value();
  bool is_done_ = false;
};

/// Starts iceoryx's daemon, which ends with this process.
void start_iceoryx() {
  static const bool is_started = [] {
    if (::fork() == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGTERM);
      ::close(STDOUT_FILENO);
      ::execlp("iox-roudi", "iox-roudi", "--log-level", "off", nullptr);
      ::_exit(1);
    }
    iox::log::LogManager::GetLogManager().SetDefaultLogLevel(
        iox::log::LogLevel::kError, iox::log::LogLevelOutput::kHideLogLevel);
    iox::runtime::PoshRuntime::initRuntime("tapeline-race");
    return true;
  }();
  verify(is_started);
}

class Iceoryx {
 public:
  Iceoryx() {
    while (!publisher_.hasSubscribers()) {
    }
  }

  bool try_push(std::uint32_t /*port*/, const Trade& trade) {
    return !publisher_.publishCopyOf(trade).has_error();
  }
  void close() noexcept { is_closed_ = true; }

  void poll(auto&& sink) {
    const bool was_closed = is_closed_;
    if (const auto sample = subscriber_.take(); !sample.has_error()) {
      sink(*sample.value());
    } else {
      is_done_ = was_closed;
    }
  }
  [[nodiscard]] bool done() const noexcept { return is_done_; }

 private:
  // Neither loses a trade when its queue of 256 is full.
  iox::popo::Publisher<Trade> publisher_{
      {"tapeline", "race", "trades"},
      {.subscriberTooSlowPolicy = iox::popo::ConsumerTooSlowPolicy::WAIT_FOR_CONSUMER}};
  alignas(2 * cache_line) iox::popo::Subscriber<Trade> subscriber_{
      {"tapeline", "race", "trades"},
      {.queueFullPolicy = iox::popo::QueueFullPolicy::BLOCK_PRODUCER}};
  alignas(2 * cache_line) std::atomic<bool> is_closed_{false};
  bool is_done_ = false;
};

template <class Path>
Contender through() {
  return {"", false, [](const Schedule& schedule, const Rig& rig) {
            Path path;
            return run_open_loop(path, schedule, rig);
          }};
}

void shm_one_way(benchmark::State& state) {
  start_iceoryx();
  run_course(state, {.row = "shm:// one way p50",
                     .ports = 1,
                     .trades = 10'000,
                     .apart = 2us,
                     .contenders = {{"tapeline", through<SharedTape>()},
                                    {"bare line", bare_cache_line()},
                                    {"iceoryx", through<Iceoryx>()}},
                     .targets = {{{"bare line"}, 1 / 1.1}, {{"iceoryx"}, 2}}});
}

// The ring is filled once before it is timed, so that every line has been the reader's.
double time_saturated() {
  constexpr std::size_t trades = feeds::Publisher::usual_capacity - 1024;
  SharedTape tape;
  double time = 0;
  for (int lap = 0; lap < 2; ++lap) {
    std::uint64_t seen = 0;
    const auto publish_all = [&tape] {
      std::vector<Item<Trade>> batch(256);
      for (std::uint64_t number = 0; number < trades; tape.publish(batch)) {
        for (Item<Trade>& item : batch) {
          item = Item<Trade>({.seq = number, .instrument = symbol_of(number)});
          ++number;
        }
      }
    };
    time = run_on_two_cores(publish_all, [&] {
      while (seen < trades) {
        tape.poll([&seen](const Trade& trade) { verify(trade.seq == seen++); });
      }
    });
  }
  return time / trades;
}

void shm_saturated(benchmark::State& state) {
  Race race(Race::Cores::two);
  race.add("tapeline", time_saturated);
  race.run(state, "shm:// saturated", {{{"tapeline"}, no_target}}, [] {});
}

BENCHMARK(shm_one_way)->Iterations(4)->UseManualTime();
BENCHMARK(shm_saturated)->Iterations(4)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
