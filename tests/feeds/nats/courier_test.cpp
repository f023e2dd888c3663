// The courier against a simulated stream, behind a network that loses, delays and reorders.

#include "feeds/outputs/nats/courier.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "feeds/outputs/nats/message.hpp"

namespace tapeline::feeds::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t batches = 60;
constexpr Clock::duration one_way = 10ms;

/// How many messages in a thousand meet each.
struct Faults {
  unsigned loss = 0;
  unsigned delay = 0;
  unsigned refusal = 0;
  unsigned outage = 0;
  unsigned forgetting = 0;     ///< The server forgets every id, as after its duplicate window.
  Clock::duration queueing{};  ///< Every message meets it.
};

class SimulatedBroker final : public Broker {
 public:
  SimulatedBroker(unsigned seed, Faults faults) : random_(seed), faults_(faults) {}

  void publish(const Outgoing& outgoing) override {
    if (has_sent_ && happens(faults_.outage)) {
      throw Outage("no server can be reached");
    }
    has_sent_ = true;
    conditions_ += outgoing.slot ? 1U : 0U;
    travel(on_the_way_, {outgoing.id, outgoing.slot, std::string(outgoing.bytes), outgoing.ticket});
  }

  std::optional<Receipt> next_receipt(std::chrono::milliseconds /*wait*/) override {
    if (receipts_.empty() || receipts_.begin()->first > now_) {
      return std::nullopt;
    }
    return receipts_.extract(receipts_.begin()).mapped();
  }

  std::optional<Stored> message_at(const std::string& /*stream*/, std::uint64_t sequence) override {
    if (happens(faults_.outage)) {
      throw Outage("JetStream does not answer");
    }
    ++look_ups_;
    return sequence <= stream_.size() ? std::optional(Stored{"", stream_[sequence - 1], sequence})
                                      : std::nullopt;
  }

  void add_foreign_message() { stream_.emplace_back("foreign"); }
  void make_anew() { stream_.clear(); }

  void pass(Clock::duration time) {
    now_ += time;
    while (!on_the_way_.empty() && on_the_way_.begin()->first <= now_) {
      travel(receipts_, store(on_the_way_.extract(on_the_way_.begin()).mapped()));
    }
  }

  [[nodiscard]] Clock::time_point now() const { return now_; }
  [[nodiscard]] const std::vector<std::string>& first_copies() const { return first_copies_; }
  [[nodiscard]] const std::vector<std::string>& stream() const { return stream_; }
  [[nodiscard]] unsigned look_ups() const { return look_ups_; }
  [[nodiscard]] bool holds(const std::string& bytes) const { return held_.contains(bytes); }
  [[nodiscard]] unsigned conditions() const { return conditions_; }
  [[nodiscard]] unsigned out_of_turn() const { return out_of_turn_; }

  std::size_t largest_message() override { unused(); }
  bool may_be_a_source(const std::string& /*stream*/) override { unused(); }
  std::optional<std::string> stream_of(const std::string& /*subject*/) override { unused(); }
  std::optional<StreamFacts> facts_of(const std::string& /*stream*/) override { unused(); }
  void make_stream(const std::string& /*name*/, const SenderOptions& /*options*/) override {
    unused();
  }
  bool follow(const std::string& /*stream*/, const std::string& /*subjects*/,
              std::uint64_t /*sequence*/) override {
    unused();
  }
  std::optional<Stored> next_message(std::chrono::milliseconds /*wait*/) override { unused(); }

 private:
  struct Copy {
    std::string id;
    std::optional<std::uint64_t> slot;
    std::string bytes;
    std::uint64_t ticket = 0;
  };

  [[noreturn]] static void unused() { throw std::logic_error("a courier has no use for it"); }

  bool happens(unsigned in_a_thousand) { return random_() % 1000 < in_a_thousand; }

  template <class T>
  void travel(std::multimap<Clock::time_point, T>& way, T item) {
    if (!happens(faults_.loss)) {
      const std::chrono::milliseconds delay(happens(faults_.delay) ? random_() % 2000 : 0);
      way.emplace(now_ + one_way + faults_.queueing + delay, std::move(item));
    }
  }

  // The checks are in nats-server's order, and it keeps no id of a message that it refuses.
  Receipt store(const Copy& copy) {
    if (happens(faults_.forgetting)) {
      ids_.clear();
    }
    if (ids_.contains(copy.id)) {
      return {copy.ticket};
    }
    if (copy.slot && *copy.slot != stream_.size() + 1) {
      ++out_of_turn_;
      return {copy.ticket, "wrong last sequence", true};
    }
    if (happens(faults_.refusal)) {
      return {copy.ticket, "maximum bytes exceeded"};
    }
    stream_.push_back(copy.bytes);
    ids_.insert(copy.id);
    if (held_.insert(copy.bytes).second) {
      first_copies_.push_back(copy.bytes);
    }
    return {copy.ticket};
  }

  std::mt19937 random_;
  Faults faults_;
  Clock::time_point now_;
  bool has_sent_ = false;  // Until then, a courier waits out an outage in real time.
  std::multimap<Clock::time_point, Copy> on_the_way_;
  std::multimap<Clock::time_point, Receipt> receipts_;
  std::set<std::string> ids_;
  std::vector<std::string> stream_;
  std::set<std::string> held_;
  std::vector<std::string> first_copies_;
  unsigned conditions_ = 0;
  unsigned out_of_turn_ = 0;
  unsigned look_ups_ = 0;
};

/// Each message is its batch's number and then its partition.
Batch batch_of(std::uint64_t number, std::size_t parts) {
  Batch batch{.run = 1, .number = number};
  for (std::size_t part = 0; part < parts; ++part) {
    batch.messages.push_back(std::to_string(number) + " " + std::to_string(part));
  }
  return batch;
}

struct Outcome {
  std::uint64_t most_in_flight = 0;
  Clock::duration time{};
  bool has_slots = false;
};

/// Sends a run, and checks that the stream has had all of it in order. `after_batch` is told how
/// many are stored.
Outcome send_run(SimulatedBroker& broker, std::size_t partitions, bool takes_slots,
                 const std::function<void(std::uint64_t)>& after_batch = {}) {
  const Place place{.subject = "tape", .partitions = partitions};
  Courier courier(place);
  courier.use(broker);
  if (takes_slots) {
    courier.take_slots_in({.name = "TAPE", .last = broker.stream().size()});
  }
  Outcome outcome;
  std::uint64_t begun = 0;
  std::uint64_t stored = 0;
  while (stored < batches && outcome.time < 10min) {
    if (begun < batches && courier.has_room()) {
      courier.begin(batch_of(begun++, place.parts()), broker.now());
    }
    outcome.most_in_flight = std::max(outcome.most_in_flight, begun - stored);
    if (const std::optional<Batch> batch = courier.deliver(broker.now())) {
      EXPECT_EQ(batch->number, stored++);
      EXPECT_TRUE(std::ranges::all_of(batch->messages,
                                      [&](const std::string& one) { return broker.holds(one); }));
      if (after_batch) {
        after_batch(stored);
      }
    } else if (begun == batches || !courier.has_room()) {
      broker.pass(one_way);
      outcome.time += one_way;
    }
  }
  broker.pass(1min);
  EXPECT_EQ(stored, batches);
  EXPECT_TRUE(std::ranges::is_sorted(broker.first_copies(), {},
                                     [](const std::string& one) { return std::stoi(one); }));
  outcome.has_slots = courier.has_slots();
  return outcome;
}

TEST(Courier, NoFaultReordersOrRepeatsAMessageThatHasASlot) {
  unsigned out_of_turn = 0;
  unsigned look_ups = 0;
  for (unsigned seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const unsigned rate = 4U << (seed % 5);
    SimulatedBroker broker(seed, {rate, 2 * rate, rate, rate, rate});
    EXPECT_TRUE(send_run(broker, seed % 4, true).has_slots);
    EXPECT_EQ(broker.stream(), broker.first_copies());
    out_of_turn += broker.out_of_turn();
    look_ups += broker.look_ups();
  }
  EXPECT_GT(out_of_turn, 1000U);
  EXPECT_GT(look_ups, 100U);
}

TEST(Courier, AQuietLinkCarriesSeveralBatchesARoundTrip) {
  SimulatedBroker broker(0, {});
  broker.add_foreign_message();
  const Outcome outcome = send_run(broker, 3, true);
  EXPECT_EQ(outcome.most_in_flight, most_in_flight);
  EXPECT_LT(outcome.time, 2 * one_way * (batches / 4));
  EXPECT_EQ(broker.out_of_turn(), 0U);
}

TEST(Courier, ALinkThatQueuesIsSentOneBatchAtATime) {
  SimulatedBroker broker(0, {.queueing = 600ms});
  EXPECT_EQ(send_run(broker, 0, true).most_in_flight, 1U);
}

TEST(Courier, ItGoesOnOneAtATimeOnceAnotherHasTakenASlot) {
  SimulatedBroker broker(0, {});
  const Place place{.subject = "tape"};
  Courier courier(place);
  courier.use(broker);
  courier.take_slots_in({.name = "TAPE"});
  broker.add_foreign_message();
  for (std::uint64_t number = 0; number < 3; ++number) {
    courier.begin(batch_of(number, 1), broker.now());
    EXPECT_FALSE(courier.has_room());
    for (int step = 0; step < 10 && courier.is_busy() && !courier.deliver(broker.now()); ++step) {
      broker.pass(one_way);
    }
    ASSERT_FALSE(courier.is_busy());
  }
  EXPECT_FALSE(courier.has_slots());
  EXPECT_EQ(broker.stream(), (std::vector<std::string>{"foreign", "0 0", "1 0", "2 0"}));
}

TEST(Courier, ItGoesOnInAStreamThatIsMadeAnew) {
  SimulatedBroker broker(0, {});
  const auto make_anew = [&](std::uint64_t stored) {
    if (stored == batches / 2) {
      broker.make_anew();
    }
  };
  EXPECT_FALSE(send_run(broker, 2, true, make_anew).has_slots);
}

TEST(Courier, WithoutSlotsEachBatchGoesAloneWithNoCondition) {
  for (unsigned seed = 0; seed < 20 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    SimulatedBroker broker(seed, {seed, seed, seed, seed, seed});
    EXPECT_EQ(send_run(broker, seed % 4, false).most_in_flight, 1U);
    EXPECT_EQ(broker.conditions(), 0U);
  }
}

}  // namespace
}  // namespace tapeline::feeds::nats
