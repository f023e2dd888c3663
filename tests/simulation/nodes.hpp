#pragma once

// The nodes around the merge: they play the feeds, stall at random, and write the history.

#include <algorithm>

#include <tapeline/core/operator.hpp>

#include "simulation/history.hpp"

namespace tapeline::simulation {

struct World {
  const Scenario* scenario;
  Random* random;
  History history{};
  nanoseconds now{};
  bool calm = false;  // Nothing stalls any more, so a graph that does not move is stuck.
};

class Stalls {
 public:
  explicit Stalls(World& world) : world_(&world) {}

  /// How many of `offered` items to take now.
  std::size_t allow(std::size_t offered) {
    if (world_->calm || world_->scenario->stall_odds == 0) {
      return offered;
    }
    Random& random = *world_->random;
    if (left_ == 0 && random.one_in(world_->scenario->stall_odds)) {
      left_ = 1 + random.below(30);
    }
    if (left_ != 0) {
      --left_;
      return 0;
    }
    return random.one_in(4) ? std::min(offered, 1 + random.below(offered + 1)) : offered;
  }

 private:
  World* world_;
  std::size_t left_ = 0;
};

class FeedSource : public Source<Record> {
 public:
  FeedSource(World& world, std::uint32_t port)
      : world_(&world), feed_(&world.scenario->feeds[port]), port_(port) {}

  Step poll(nanoseconds now, Output<Record>& output) override {
    auto& events = world_->history.events;
    for (std::size_t left = 1 + world_->random->below(world_->scenario->largest_push);
         left != 0 && has_input(now); --left, ++next_) {
      if (output.room() == 0) {
        ++world_->history.full_rings;
        break;
      }
      const Record& item = feed_->items[next_];
      if (item.is_mark) {
        output.mark({item.key, nanoseconds(item.received)});
      } else {
        output.emit(item);
      }
      events.emplace_back(Pushed{item});
    }
    if (const nanoseconds backlog = backlog_at(now); backlog != declared_) {
      declared_ = backlog;
      events.emplace_back(Declared{port_, backlog});
    }
    output.declare_backlog(declared_);
    const bool done = next_ == feed_->items.size() && now >= feed_->closes_at;
    if (done) {
      events.emplace_back(Closed{port_});
    }
    return {.done = done};
  }

 private:
  [[nodiscard]] bool has_input(nanoseconds now) const {
    return next_ < feed_->items.size() && feed_->items[next_].received <= now.count();
  }
  [[nodiscard]] nanoseconds backlog_at(nanoseconds now) const {
    if (feed_->backlog == Backlog::file) {
      return nanoseconds::min();
    }
    return feed_->backlog == Backlog::declared && has_input(now)
               ? nanoseconds(feed_->items[next_].received)
               : nanoseconds::max();
  }

  World* world_;
  const Feed* feed_;
  std::uint32_t port_;
  std::size_t next_ = 0;
  nanoseconds declared_ = nanoseconds::min();  // As for any source that has yet to be polled.
};

inline Record as_record(Mark mark) { return {.key = mark.key, .is_mark = true}; }

/// Shares the merge's element, so that it is polled straight after each poll of the merge.
class MergeProbe : public Operator<Record, Record> {
 public:
  explicit MergeProbe(World& world) : world_(&world) {}

  void open(const Context& context) override { counters_ = context.counters; }

  std::size_t push(std::size_t /*input*/, std::span<const Item<Record>> batch,
                   Output<Record>& output) override {
    const std::size_t count = std::min(batch.size(), output.room());
    for (const Item<Record>& item : batch.first(count)) {
      world_->history.merged.push_back(item.value);
      output.emit(item);
    }
    taken_ += count;
    return count;
  }

  bool progress(std::size_t input, Mark mark, Output<Record>& output) override {
    const bool taken = Operator::progress(input, mark, output);
    if (taken) {
      world_->history.merged.push_back(as_record(mark));
    }
    refused_mark_ = !taken;
    return taken;
  }

  // The last step brings the end in place of a poll.
  bool finish(std::size_t /*input*/, Output<Record>& output) override {
    poll(world_->now, output);
    return true;
  }

  Step poll(nanoseconds now, Output<Record>& /*output*/) override {
    const Ledger ledger = counters_->ledger("merge");
    const std::size_t handled = ledger.out + ledger.rejected;
    // An empty edge always offers at least half its slots.
    const bool had_room =
        was_drained_ && handled - handled_ < (world_->scenario->edge_capacity + 1) / 2;
    world_->history.events.emplace_back(Polled{now, ledger.out, ledger.rejected, had_room});
    handled_ = handled;
    was_drained_ = taken_ == ledger.out && !refused_mark_;
    return {};
  }

 private:
  World* world_;
  const CounterRegistry* counters_ = nullptr;
  std::size_t taken_ = 0;
  std::size_t handled_ = 0;
  bool refused_mark_ = false;
  bool was_drained_ = true;
};

class ChannelFilter : public Operator<Record, Record> {
 public:
  explicit ChannelFilter(World& world) : stalls_(world) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<Record>> batch,
                   Output<Record>& output) override {
    const std::size_t count = std::min(stalls_.allow(batch.size()), output.room());
    for (const Item<Record>& item : batch.first(count)) {
      if (is_kept(item.value)) {
        output.emit(item);
      } else {
        output.filter(item.value);
      }
    }
    return count;
  }

 private:
  Stalls stalls_;
};

class TapeSink : public Sink<Record> {
 public:
  explicit TapeSink(World& world) : tape_(&world.history.delivered), stalls_(world) {}

  std::size_t push(std::span<const Item<Record>> batch) override {
    const std::size_t count = stalls_.allow(batch.size());
    for (const Item<Record>& item : batch.first(count)) {
      tape_->push_back(item.value);
    }
    return count;
  }
  bool progress(Mark mark) override {
    const bool taken = stalls_.allow(1) == 1;
    if (taken) {
      tape_->push_back(as_record(mark));
    }
    return taken;
  }

 private:
  std::vector<Record>* tape_;
  Stalls stalls_;
};

class RejectSink : public Sink<Rejected<Record>> {
 public:
  explicit RejectSink(World& world) : rejected_(&world.history.rejected) {}

  std::size_t push(std::span<const Item<Rejected<Record>>> batch) override {
    for (const auto& item : batch) {
      rejected_->push_back(item.value.value);
    }
    return batch.size();
  }

 private:
  std::vector<Record>* rejected_;
};

}  // namespace tapeline::simulation
