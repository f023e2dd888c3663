#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <variant>

#include <unistd.h>

#include <tapeline/feeds/subscriber.hpp>

#include "feeds/outputs/shm/publisher.hpp"
#include "perf/bench/graph_tail.hpp"
#include "perf/rig/merger_path.hpp"

namespace tapeline::perf {
namespace {

template <bool HasHold>
class SharedMemoryPath {
 public:
  // The ring takes the whole round, so that a stall delays trades and loses none.
  SharedMemoryPath(MergerPath<HasHold>& merger, std::size_t trades)
      : merger_(&merger),
        publisher_(name(), std::max(trades, feeds::Publisher::usual_capacity)),
        subscriber_(subscribe()) {
    publisher_.use(symbol_names());
  }

  bool try_push(std::uint32_t port, const Trade& trade) {
    const bool is_taken = merger_->try_push(port, trade);
    publish();
    return is_taken;
  }
  void idle() {
    if constexpr (HasHold) {
      publish();
    }
  }
  void close() {
    for (merger_->close(); !merger_->done();) {
      publish();
    }
    is_closed_ = true;
  }

  template <class Sink>
  void poll(Sink&& sink, std::size_t limit = unlimited) {
    const bool was_closed = is_closed_;
    if (limit > 0 && subscriber_.poll([&sink](const Trade& trade) { sink(trade); }, limit) == 0) {
      is_done_ = was_closed;
    }
  }
  [[nodiscard]] bool done() const noexcept { return is_done_; }

 private:
  static std::string name() { return "bench-" + std::to_string(::getpid()); }
  static Subscriber subscribe() {
    std::optional<Subscriber> subscriber = Subscriber::open(name(), Subscriber::Start::oldest);
    if (!subscriber) {
      throw std::runtime_error("shm://" + name() + " was removed during the run. Start it again.");
    }
    return std::move(*subscriber);
  }

  void publish() {
    merger_->poll([this](const Trade& trade) {
      const Item<Trade> item(trade);
      publisher_.publish({&item, 1});
    });
  }

  MergerPath<HasHold>* merger_;
  feeds::Publisher publisher_;
  alignas(2 * cache_line) std::atomic<bool> is_closed_{false};
  Subscriber subscriber_;
  bool is_done_ = false;
};

/// Gives `use` the merger that the engine needs.
Contender on_a_merger(const Engine& engine, const auto& use) {
  return {.name = our_name, .run = [engine, use](const Schedule& schedule, const Rig& rig) {
            if (engine.hold) {
              MergerPath<true> merger(schedule.ports, ticks_in(*engine.hold));
              return use(merger, schedule, rig);
            }
            MergerPath merger(schedule.ports);
            return use(merger, schedule, rig);
          }};
}

}  // namespace

Contender tapeline_in_memory(const Engine& engine) {
  return on_a_merger(engine, [engine](auto& merger, const Schedule& schedule, const Rig& rig) {
    return run_engine(merger, engine, schedule, rig);
  });
}

Contender tapeline_over_shm(const Engine& engine) {
  return on_a_merger(engine, [engine](auto& merger, const Schedule& schedule, const Rig& rig) {
    SharedMemoryPath path(merger, schedule.due.size());
    return run_engine(path, engine, schedule, rig);
  });
}

}  // namespace tapeline::perf
