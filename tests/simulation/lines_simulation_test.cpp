// TAPELINE_SEED=N repeats one run, and lists its packets. TAPELINE_SEEDS=N sets how many are made.

#include <map>
#include <string>

#include <gtest/gtest.h>

#include "simulation/lines_oracle.hpp"
#include "support/last_words.hpp"

namespace tapeline::simulation::lines {
namespace {

constexpr std::uint64_t usual_runs = 600;

feeds::Address address_of(const Packet& packet) {
  return feeds::Address::ipv4(0xe9000001 + static_cast<std::uint32_t>(packet.line),
                              static_cast<std::uint16_t>(9000 + packet.channel));
}

void play(const Scenario& scenario, test::Receiver& receiver) {
  std::map<std::size_t, const Packet*> last_of_input;
  for (const Packet& packet : scenario.packets) {
    last_of_input[packet.input] = &packet;
  }
  for (const Packet& packet : scenario.packets) {
    receiver.receive(packet.arrival, address_of(packet), packet.bytes, packet.input);
    if (last_of_input[packet.input] == &packet) {
      receiver.streams().end_capture(receiver.input(packet.input));
    }
  }
  receiver.streams().finish();
}

std::string findings_of(const test::Receiver& receiver) {
  std::string text;
  for (const auto& sentences : {receiver.losses(), receiver.notes()}) {
    for (const std::string& sentence : sentences) {
      text += "found: " + sentence + '\n';
    }
  }
  return text;
}

TEST(LinesSimulation, APacketThatOverlapsDeliveredMessagesIsNoRestart) {
  Random random(8871);
  const Scenario scenario = make_scenario(random);
  test::Receiver receiver({.gap_wait = scenario.gap_wait, .as_live = true});
  play(scenario, receiver);
  Coverage coverage;
  EXPECT_NO_THROW(check(scenario, receiver, coverage));
}

/// Adds a pause, by whose end the streams are known. Until then no packet is put in a batch.
Scenario stretched(Scenario scenario) {
  constexpr std::int64_t longest_lookahead = 17'000'000'000;
  for (std::size_t packet = scenario.packets.size() / 4; packet < scenario.packets.size();
       ++packet) {
    scenario.packets[packet].arrival += longest_lookahead;
  }
  return scenario;
}

TEST(LinesSimulation, StreamsThatTakeBatchesGiveWhatOnePacketAtATimeDoes) {
  std::size_t batched = 0;
  for (std::uint64_t seed = 0; seed < from_environment("TAPELINE_SEEDS").value_or(300); ++seed) {
    Random random(seed);
    const Scenario scenario = stretched(make_scenario(random));
    test::Receiver::Options options{.gap_wait = scenario.gap_wait, .as_live = seed % 2 == 1};
    test::Receiver one_by_one(options);
    play(scenario, one_by_one);
    options.batch = 1 + random.below(100);
    test::Receiver in_batches(options);
    play(scenario, in_batches);
    ASSERT_TRUE(in_batches.delivered() == one_by_one.delivered()) << "seed " << seed;
    ASSERT_EQ(findings_of(in_batches), findings_of(one_by_one)) << "seed " << seed;
    batched += in_batches.delivered_in_batches();
  }
  EXPECT_GT(batched, 1000U);
}

TEST(LinesSimulation, EachMessageIsDeliveredOnceAndInOrderOrReportedMissing) {
  const auto only = from_environment("TAPELINE_SEED");
  const std::uint64_t runs = only ? 1 : from_environment("TAPELINE_SEEDS").value_or(usual_runs);
  Coverage coverage;
  for (std::uint64_t run = 0; run < runs; ++run) {
    const std::uint64_t seed = only.value_or(run);
    const std::string repeat = "\nRepeat it with TAPELINE_SEED=" + std::to_string(seed) + "\n";
    const test::LastWords last_words("Failed\nthe run crashed or hung" + repeat);
    Random random(seed);
    const Scenario scenario = make_scenario(random);
    test::Receiver receiver({.gap_wait = scenario.gap_wait, .as_live = seed % 2 == 1});
    try {
      play(scenario, receiver);
      check(scenario, receiver, coverage);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what() << repeat
                    << (only ? describe(scenario) + findings_of(receiver) : "");
      ASSERT_LT(++coverage["failures"], from_environment("TAPELINE_FAILURES").value_or(1));
    }
  }
  if (runs < usual_runs) {
    return;
  }
  for (const char* reached : {"gaps", "fills", "fills at the last moment", "duplicates", "too late",
                              "resets", "new sessions", "rotations"}) {
    EXPECT_GT(coverage[reached], 100U) << "the scenarios hardly reach: " << reached;
  }
}

}  // namespace
}  // namespace tapeline::simulation::lines
