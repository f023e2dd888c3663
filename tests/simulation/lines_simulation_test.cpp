// TAPELINE_SEED=N repeats one run, and lists its packets. TAPELINE_SEEDS=N sets how many are made.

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
  for (const Packet& packet : scenario.packets) {
    receiver.receive(packet.arrival, address_of(packet), packet.bytes, packet.input);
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
