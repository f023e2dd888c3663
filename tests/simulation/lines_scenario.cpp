// Only what the bytes can decide is generated:
// - both lines of a channel keep one early trade, by which they are known as kin;
// - no channel starts at the number where another stops;
// - the first packet of a restart is not lost together with the packets that follow it;
// - no file begins just where a named session does.

#include "simulation/lines_scenario.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "feeds/lines/datagrams.hpp"

namespace tapeline::simulation::lines {
namespace {

constexpr std::int64_t microsecond = 1'000;
constexpr std::int64_t opening_time = 1'700'000'000'000 * millisecond;
constexpr std::uint64_t shared_trade = 3;  // Its place in a channel's first run.

// How one line treats its packets. Odds of 0 mean never.
struct Path {
  std::size_t most_packed;
  std::size_t loss_odds;
  std::size_t repeat_odds;
  std::size_t delay_odds;
  std::size_t heartbeat_odds;
  std::int64_t skew;  // Of its send times.
  std::int64_t lag;
  std::int64_t longest_delay;
};

Path make_path(Random& random, std::int64_t gap_wait) {
  return {.most_packed = random.pick<std::size_t>({1, 3, 8}),
          .loss_odds = random.pick<std::size_t>({0, 20, 4}),
          .repeat_odds = random.pick<std::size_t>({0, 0, 8}),
          .delay_odds = random.pick<std::size_t>({0, 15, 4}),
          .heartbeat_odds = random.pick<std::size_t>({0, 5}),
          .skew = random.pick<std::int64_t>({0, 30 * microsecond}),
          .lag = random.pick<std::int64_t>({0, 0, gap_wait / 4, gap_wait, gap_wait * 5}),
          .longest_delay = random.pick({gap_wait / 8, gap_wait, gap_wait * 2})};
}

// A clock message is the same on every channel and in every run.
std::string make_message(Wire wire, bool is_clock, const std::string& name, std::uint64_t number) {
  const std::string body = (is_clock ? "" : name) + std::to_string(number);
  if (wire == Wire::pillar) {
    return test::pillar_message(is_clock ? 2 : 220, body);
  }
  return (is_clock ? "S" : "P") + body;
}

Channel make_channel(Random& random, std::size_t number, std::int64_t gap_wait) {
  Channel channel{.wire = random.pick({Wire::mold, Wire::pillar, Wire::iex}),
                  .line_count = random.pick<std::size_t>({1, 2, 2})};
  // The slowest pace outlasts the lookahead, and the fastest fits many packets into one wait.
  const std::int64_t pace = random.pick({gap_wait / 20, gap_wait, 80 * millisecond});
  const auto clock_odds = random.pick<std::size_t>({0, 6});
  std::int64_t time = opening_time + random.up_to(random.pick({millisecond, 3000 * millisecond}));
  channel.runs.resize(random.pick<std::size_t>({1, 1, 2, 3}));
  channel.runs[0].first = random.pick<std::uint64_t>({1, 1, 500, 70'000});
  for (std::uint32_t index = 0; Run & run : channel.runs) {
    const std::string name = fmt::format("channel {} run {} message ", number, index);
    run.session = ++index;
    for (std::size_t left = 20 + random.below(60); left > 0; --left) {
      const std::uint64_t sequence = run.first + run.messages.size();
      const bool is_clock = run.messages.size() != shared_trade && random.one_in(clock_odds);
      run.messages.push_back(channel.wire == Wire::pillar && sequence == 1
                                 ? test::pillar_message(1, name)
                                 : make_message(channel.wire, is_clock, name, sequence));
      run.times.push_back(time += microsecond + random.up_to(pace));
    }
    // A lagging line may still be in the last run when the other is well into this one.
    time += millisecond + random.up_to(random.pick({gap_wait, 2000 * millisecond}));
  }
  return channel;
}

std::string encode(const Channel& channel, const Packet& packet, bool ends_session) {
  const Run& run = channel.runs[packet.run];
  const auto at = [&](std::uint64_t number) {
    return run.messages.begin() + static_cast<std::ptrdiff_t>(number - run.first);
  };
  const test::Messages messages(at(packet.first), at(packet.end));
  if (channel.wire == Wire::iex) {
    return test::iex_packet(run.session, packet.first, packet.sent, messages);
  }
  if (channel.wire == Wire::mold) {
    const std::string session = fmt::format("DAY{}", run.session);
    return ends_session ? test::mold_end_of_session(session, packet.first)
                        : test::mold_packet(session, packet.first, messages);
  }
  using enum test::PillarFlag;
  const test::PillarFlag flag = packet.first == 1 ? reset : original;
  return test::pillar_packet(messages.empty() ? heartbeat : flag, packet.first, packet.sent,
                             messages);
}

// `packet` names the channel, the line and the run.
std::vector<Packet> pack(Random& random, const Channel& channel, const Path& path, Packet packet) {
  const Run& run = channel.runs[packet.run];
  const std::uint64_t end = run.first + run.messages.size();
  std::vector<Packet> packets;
  for (packet.end = run.first; packet.end < end;) {
    packet.first = packet.end;
    const bool is_reset = channel.wire == Wire::pillar && packet.first == 1;
    packet.end = std::min(end, packet.first + 1 + (is_reset ? 0 : random.below(path.most_packed)));
    packet.sent = run.times[packet.end - 1 - run.first] + path.skew;
    packet.bytes = encode(channel, packet, false);
    packets.push_back(packet);
    if (random.one_in(packet.end == end ? 2 : path.heartbeat_odds)) {
      packet.first = packet.end;
      packet.sent += microsecond / 2;
      packet.bytes = encode(channel, packet, packet.end == end);
      packets.push_back(packet);
    }
  }
  // No later number on its own line shows that the end of a run is lost.
  packets.resize(packets.size() - (packets.size() > 4 && random.one_in(4) ? 2 : 0));
  return packets;
}

bool is_needed(const Channel& channel, const Packet& packet) {
  if (packet.run == 0) {
    const std::uint64_t shared = channel.runs[0].first + shared_trade;
    return packet.first <= shared && shared < packet.end;
  }
  // The first packet of one restart may be lost, and the packets after that of the other.
  return packet.run == 1 ? packet.first > 1 && packet.first < 20 : packet.first == 1;
}

void carry(Random& random, const Path& path, Packet packet, Scenario& scenario) {
  if (!is_needed(scenario.channels[packet.channel], packet) && random.one_in(path.loss_odds)) {
    return;
  }
  for (int copies = random.one_in(path.repeat_odds) ? 2 : 1; copies > 0; --copies) {
    const std::int64_t delay =
        random.one_in(path.delay_odds) ? random.up_to(path.longest_delay) : 0;
    packet.arrival = packet.sent + path.lag + delay;
    // On a coarse clock, copies come at the very end of a wait.
    packet.arrival -= packet.arrival % (scenario.gap_wait / 8);
    scenario.packets.push_back(packet);
  }
}

bool splits_at_a_session(const Scenario& scenario, std::size_t cut) {
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> last_run;
  for (std::size_t index = 0; index < scenario.packets.size(); ++index) {
    const Packet& packet = scenario.packets[index];
    const std::pair line(packet.channel, packet.line);
    if (index < cut) {
      last_run[line] = packet.run;
    } else if (const auto before = last_run.extract(line);
               before && before.mapped() != packet.run &&
               scenario.channels[packet.channel].wire != Wire::pillar) {
      return true;
    }
  }
  return false;
}

void share_among_inputs(Random& random, Scenario& scenario) {
  const bool file_per_line = random.one_in(2);
  for (Packet& packet : scenario.packets) {
    packet.input = file_per_line ? packet.line : 0;
  }
  for (int cuts = random.pick({0, 0, 1, 3}); cuts > 0; --cuts) {
    const std::size_t cut = random.below(scenario.packets.size());
    if (!splits_at_a_session(scenario, cut)) {
      ++scenario.rotations;
      for (std::size_t index = cut; index < scenario.packets.size(); ++index) {
        scenario.packets[index].input += 2;
      }
    }
  }
}

}  // namespace

Scenario make_scenario(Random& random) {
  Scenario scenario{.gap_wait = random.pick({millisecond, 10 * millisecond})};
  for (std::size_t number = 0, count = 1 + random.below(3); number < count; ++number) {
    const Channel& channel =
        scenario.channels.emplace_back(make_channel(random, number, scenario.gap_wait));
    for (std::size_t line = 0; line < channel.line_count; ++line) {
      const Path path = make_path(random, scenario.gap_wait);
      for (std::size_t run = 0; run < channel.runs.size(); ++run) {
        for (const Packet& packet : pack(random, channel, path, {number, line, run})) {
          carry(random, path, packet, scenario);
        }
      }
    }
  }
  std::ranges::stable_sort(scenario.packets, {}, &Packet::arrival);
  share_among_inputs(random, scenario);
  return scenario;
}

std::string describe(const Scenario& scenario) {
  constexpr std::array wires{"MoldUDP64", "Pillar", "IEX-TP"};
  std::string text = fmt::format("gap_wait {} us\n", scenario.gap_wait / microsecond);
  for (std::size_t offset = 0; const Packet& packet : scenario.packets) {
    text += fmt::format("byte {}: at {} us, input {}, channel {}{} ({}), run {}, [{}, {})\n",
                        offset++, (packet.arrival - opening_time) / microsecond, packet.input,
                        packet.channel, packet.line == 0 ? 'A' : 'B',
                        wires.at(static_cast<std::size_t>(scenario.channels[packet.channel].wire)),
                        packet.run, packet.first, packet.end);
  }
  return text;
}

}  // namespace tapeline::simulation::lines
