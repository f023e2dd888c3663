// One line of two is sound, and the other has every fault that a checksum or a number can show.
// TAPELINE_SEED=N repeats one run, and lists its packets. TAPELINE_SEEDS=N sets how many are made.
//
// No number shows these, so they are not made: a false number that is the very one that its line
// was due to send, or 1; and a false heartbeat that is the last word on its session.

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "feeds/lines/datagrams.hpp"
#include "feeds/lines/receiver.hpp"
#include "simulation/lines_scenario.hpp"
#include "support/last_words.hpp"

namespace tapeline::simulation::lines {
namespace {

constexpr std::uint64_t usual_sound_runs = 1000;
constexpr std::int64_t second = 1000 * millisecond;
constexpr std::int64_t gap_wait = 10 * millisecond;
constexpr std::int64_t first_second = 1'700'000'000 * second;

/// A datagram before it is encoded.
struct Draft {
  std::uint32_t session = 0;
  std::uint64_t sequence = 0;
  std::int64_t sent = 0;
  test::Messages messages{};
  bool ends_session = false;
  bool is_last_word = false;
  bool is_damaged = false;  // Its checksum fails.
  bool is_faulty = false;   // It is on the faulty line.
  std::int64_t arrival = 0;
  const char* fault = "";
};

class Day {
 public:
  Day(Random& random, bool as_live)
      : random_(&random),
        wire_(random.pick({Wire::mold, Wire::pillar, Wire::iex})),
        as_live_(as_live) {
    make_sessions();
    // Live, the sound copy comes within the wait for a gap. A capture's clock may be seconds out.
    const std::int64_t lead = as_live
                                  ? random.pick<std::int64_t>({0, 1, gap_wait / 4, gap_wait / 2})
                                  : random.pick<std::int64_t>({0, 1, gap_wait, 2 * second});
    const std::int64_t skew = random.pick({lead, -lead});
    packets_ = pack();
    for (Draft& packet : packets_) {
      packet.arrival = packet.sent;
    }
    add_faulty_line(skew);
    std::ranges::stable_sort(packets_, {}, &Draft::arrival);
  }

  /// What a decoder is given: each message, and the gaps and sessions before it.
  [[nodiscard]] auto play(bool with_faulty_line, Coverage& coverage) const {
    test::Receiver receiver({gap_wait, as_live_, with_faulty_line ? 2U : 1U});
    const feeds::Address sound = feeds::Address::ipv4(0xe9000001, 9000);
    const feeds::Address faulty = feeds::Address::ipv4(0xe9000002, 9000);
    for (const Draft& packet : packets_) {
      const std::size_t input = packet.is_faulty && !as_live_ ? 1 : 0;
      if (as_live_) {
        receiver.input(0).options.stream = sound;
        receiver.input(0).options.line_b = faulty;
      }
      if (packet.is_faulty && !with_faulty_line) {
        continue;
      }
      if (packet.is_damaged) {
        receiver.receive_damaged(faulty, input);
      } else {
        receiver.receive(packet.arrival, packet.is_faulty ? faulty : sound, encode(packet), input);
      }
      ++coverage[packet.fault];
    }
    receiver.streams().finish();
    std::vector<std::string> given;
    for (const test::Receiver::Delivered& message : receiver.delivered()) {
      given.push_back(fmt::format("stream {}, {} sessions, {} ended, {}{}: {}", message.stream,
                                  message.sessions, message.ends,
                                  message.after_gap ? "a gap, " : "", message.sequence,
                                  message.bytes.substr(wire_ == Wire::pillar ? 4 : 0)));
    }
    for (const std::string& loss : receiver.losses()) {
      // No number on either line lies beyond such a packet, so it may have held other messages.
      if (!is_damaged_at_an_end() || loss.find("this bad packet") == std::string::npos) {
        given.push_back(loss);
      }
    }
    return given;
  }

  [[nodiscard]] std::string describe() const {
    std::string text = fmt::format("wire {}\n", static_cast<int>(wire_));
    for (const Draft& packet : packets_) {
      text +=
          fmt::format("{} us, {}, session {}, {}+{}{} {}\n", (packet.arrival - first_second) / 1000,
                      packet.is_faulty ? "faulty" : "sound", packet.session, packet.sequence,
                      packet.messages.size(), packet.ends_session ? " end" : "", packet.fault);
    }
    return text;
  }

 private:
  [[nodiscard]] bool is_damaged_at_an_end() const {
    auto faulty = packets_ | std::views::filter(&Draft::is_faulty);
    return faulty.front().is_damaged || faulty.back().is_damaged;
  }

  void make_sessions() {
    const std::int64_t pace = random_->pick({gap_wait / 100, gap_wait / 2, 8 * gap_wait});
    std::int64_t time = first_second;
    runs_.resize(random_->pick<std::size_t>({1, 1, 2, 3}));
    runs_[0].first = random_->pick<std::uint64_t>({1, 1, 500, 70'000});
    for (std::uint32_t number = 0; Run & run : runs_) {
      run.session = ++number;
      for (std::size_t left = 20 + random_->below(60); left > 0; --left) {
        const std::uint64_t sequence = run.first + run.messages.size();
        const std::string name = fmt::format("run {} message {}", number, sequence);
        run.messages.push_back(wire_ == Wire::pillar
                                   ? test::pillar_message(sequence == 1 ? 1 : 220, name)
                                   : "P" + name);
        // Live, a stream's start is settled within one wait, so a second packet must show it.
        const bool is_burst =
            random_->one_in(2) || (as_live_ && number == 1 && run.messages.size() < 12);
        run.times.push_back(time += 1000 + (is_burst ? 0 : random_->up_to(pace)));
      }
      time += 3 * second;
    }
  }

  // Each line packs the bursts in its own way.
  std::vector<Draft> pack() {
    const auto most = random_->pick<std::size_t>({1, 3, 5});
    std::vector<Draft> packets;
    for (const Run& run : runs_) {
      for (std::size_t at = 0; at < run.messages.size();) {
        Draft packet{run.session, run.first + at};
        const std::size_t end = std::min(run.messages.size(), at + 1 + random_->below(most));
        do {
          packet.messages.push_back(run.messages[at]);
          packet.sent = run.times[at++];
        } while (at < end && run.times[at] - packet.sent <= 1000 && packet.sequence != 1);
        packets.push_back(packet);
        if (random_->one_in(6)) {
          packets.push_back({run.session, run.first + at, packet.sent + 500});
        }
      }
      for (const std::int64_t later : {second, 2 * second}) {
        packets.push_back({.session = run.session,
                           .sequence = run.first + run.messages.size(),
                           .sent = run.times.back() + later,
                           .ends_session = wire_ == Wire::mold,
                           .is_last_word = later > second});
      }
    }
    return packets;
  }

  void add_faulty_line(std::int64_t skew) {
    std::vector<Draft> line = pack();
    const auto odds = random_->pick<std::size_t>({30, 8, 3});
    const std::size_t start = random_->one_in(3) ? random_->below(line.size() / 4) : 0;
    const std::size_t end =
        line.size() - (random_->one_in(4) ? random_->below(line.size() / 2) : 0);
    // A capture is known for the other's twin by a true packet or two.
    const std::size_t kept = as_live_ ? 0 : 4;
    // Once, a few packets in a row may all be out by the same amount.
    bool slips = true;
    std::size_t slipped = 0;
    std::uint64_t slipped_from = 0;
    const auto slip = random_->pick<std::uint64_t>({1, 2, 64});
    std::vector<std::uint64_t> due;  // Numbers that follow a packet of this line.
    for (std::size_t index = start; index < end; ++index) {
      Draft packet = line[index];
      packet.is_faulty = true;
      packet.arrival = packet.sent + skew;
      const bool is_spared = index > start && index <= start + kept;
      if (slipped > 0 && !is_spared && !packet.is_last_word && packet.sequence > 1) {
        --slipped;
        packet.sequence += slip;
        if (slipped_from == 0 && std::ranges::count(due, packet.sequence) > 0) {
          slipped = 0;
          continue;
        }
        slipped_from = packet.sequence;
        packet.fault = "slipped numbers";
      } else if (!is_spared && random_->one_in(odds) && !spoil(packet, due)) {
        continue;
      } else if (slips && slipped == 0 && index > start + kept && random_->one_in(30)) {
        slipped = 2 + random_->below(4);
        slips = false;
      }
      due.push_back(packet.sequence + packet.messages.size());
      packets_.push_back(packet);
    }
  }

  /// Returns false if the packet is lost.
  bool spoil(Draft& packet, const std::vector<std::uint64_t>& due) {
    const auto make_false = [&](const char* fault, std::uint64_t number) {
      if (number > 1 && std::ranges::count(due, number) == 0 && !packet.is_last_word) {
        packet.sequence = number;
        packet.fault = fault;
      }
    };
    switch (random_->below(8)) {
      case 0:
        return false;
      case 1:
        packet.is_damaged = true;
        packet.fault = "bad checksum";
        break;
      case 2:
        packet.arrival += random_->up_to(gap_wait / 2);
        packet.fault = "delay";
        break;
      case 3:
        packets_.push_back(packet);
        packet.fault = "repeat";
        break;
      case 4:
        if (!packet.messages.empty()) {
          packet.session = packet.sequence == 1 ? packet.session : 9;
          packet.fault = "false session";
        } else if (!packet.ends_session && wire_ == Wire::mold) {
          packet.ends_session = true;
          packet.fault = "false end";
        }
        break;
      case 5:
        if (!packet.ends_session) {
          packet.messages.clear();
          make_false("false heartbeat",
                     packet.sequence + random_->pick<std::uint64_t>({1, 3, 40, 5000}));
        }
        break;
      default:
        make_false(
            "false number",
            packet.sequence ^ (std::uint64_t{1} << random_->pick({0, 1, 2, 3, 5, 9, 16, 30})));
    }
    return true;
  }

  [[nodiscard]] std::string encode(const Draft& packet) const {
    if (wire_ == Wire::iex) {
      return test::iex_packet(packet.session, packet.sequence, packet.sent, packet.messages);
    }
    if (wire_ == Wire::pillar) {
      const auto flag =
          packet.messages.empty() ? test::PillarFlag::heartbeat : test::PillarFlag::original;
      return test::pillar_packet(flag, packet.sequence, packet.sent, packet.messages);
    }
    const std::string name = fmt::format("DAY{}", packet.session);
    return packet.ends_session ? test::mold_end_of_session(name, packet.sequence)
                               : test::mold_packet(name, packet.sequence, packet.messages);
  }

  Random* random_;
  Wire wire_;
  bool as_live_;
  std::vector<Run> runs_;
  std::vector<Draft> packets_;
};

TEST(LinesSimulation, NoFaultOfOneLineChangesWhatASoundLineGives) {
  const auto only = from_environment("TAPELINE_SEED");
  const std::uint64_t runs =
      only ? 1 : from_environment("TAPELINE_SEEDS").value_or(usual_sound_runs);
  Coverage coverage;
  for (std::uint64_t run = 0; run < runs; ++run) {
    const std::uint64_t seed = only.value_or(run);
    const std::string repeat = "\nRepeat it with TAPELINE_SEED=" + std::to_string(seed) + "\n";
    const test::LastWords last_words("Failed\nthe run crashed or hung" + repeat);
    Random random(seed);
    const Day day(random, seed % 2 == 1);
    const std::vector<std::string> alone = day.play(false, coverage);
    const std::vector<std::string> beside = day.play(true, coverage);
    if (const auto [right, got] = std::ranges::mismatch(alone, beside); alone != beside) {
      ADD_FAILURE() << "'" << (got == beside.end() ? "nothing" : *got) << "' is in the place of '"
                    << (right == alone.end() ? "nothing" : *right) << "'" << repeat
                    << (only ? day.describe() : "");
      ASSERT_LT(++coverage["failures"], from_environment("TAPELINE_FAILURES").value_or(1));
    }
  }
  for (const char* fault : {"bad checksum", "delay", "repeat", "false session", "false end",
                            "false heartbeat", "false number", "slipped numbers"}) {
    EXPECT_GE(coverage[fault], runs / 20) << "the scenarios hardly reach: " << fault;
  }
}

}  // namespace
}  // namespace tapeline::simulation::lines
