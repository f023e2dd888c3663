// A merge that is told which ports have changed skips the others, and has a path for a lone record.
// The merge that scans every port is held to a plain reference elsewhere, and is the oracle here.

#include <deque>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/core/merger.hpp>

#include "simulation/seeds.hpp"

namespace tapeline::simulation {
namespace {

using std::chrono::nanoseconds;

struct Print {
  std::int64_t event = 0;
  std::int64_t received = 0;
  int number = 0;
};

class Side {
 public:
  using Keys = detail::RecordKeys<Print, &Print::event, &Print::received>;

  Side(const MergeOptions& options, bool announces) : engine_(options, make_rings(options.ports)) {
    for (std::uint32_t port = 0; announces && port < options.ports; ++port) {
      engine_.changed_ports()->set_announced(port, true);
    }
  }

  detail::RingWriter<Print>& change(std::uint32_t port) {
    engine_.changed_ports()->changed.add(port);
    return writers_[port];
  }

  /// What leaves, and whether it is flagged. A graph polls again for as long as there is work.
  std::vector<std::tuple<int, bool, bool>> settle(std::int64_t now) {
    std::vector<std::tuple<int, bool, bool>> left;
    const auto emit = [&](const Item<Print>& item, Origin origin) {
      left.emplace_back(item.value.number, origin.late, origin.bad_time);
    };
    for (std::size_t before = unlimited; std::exchange(before, left.size()) != left.size();) {
      detail::Outlet<decltype(emit), decltype(emit)> outlet{emit, emit, unlimited};
      engine_.poll(nanoseconds(now), outlet);
      lone_records += engine_.is_catching_up() ? 1U : 0U;
    }
    return left;
  }

  std::size_t lone_records = 0;

 private:
  std::vector<detail::Ring<Print>*> make_rings(std::size_t ports) {
    std::vector<detail::Ring<Print>*> all;
    while (all.size() < ports) {
      writers_.emplace_back(*all.emplace_back(&rings_.emplace_back(512)));
    }
    return all;
  }

  std::deque<detail::Ring<Print>> rings_;
  std::deque<detail::RingWriter<Print>> writers_;
  detail::MergeEngine<Keys> engine_;
};

/// Does the same to one port of both.
void change_a_port(Random& random, std::array<Side, 2>& sides, std::size_t ports, std::int64_t now,
                   int number) {
  const auto port = static_cast<std::uint32_t>(random.below(ports));
  const std::int64_t event =
      now - (3 * (port % 4)) - random.pick({0, 0, 0, 1, 2, 30}) + (random.one_in(50) ? 500 : 0);
  const std::size_t choice = random.below(10);
  const nanoseconds backlog = random.one_in(4) ? nanoseconds(now) : detail::no_backlog;
  for (Side& side : sides) {
    if (choice < 6) {
      side.change(port).push({event, now, number});
    } else if (choice < 8) {
      side.change(port).push_mark(Mark{event, nanoseconds(now)});
    } else {
      side.change(port).declare_backlog(backlog);
    }
  }
}

TEST(AnnouncedPorts, GiveWhatScannedOnesDoAtTheSameTimes) {
  std::size_t lone_records = 0;
  for (std::uint64_t seed = 1; seed <= 1500; ++seed) {
    Random random(seed);
    MergeOptions options{.ports = random.pick<std::size_t>({1, 2, 3, 9, 40}),
                         .buffer = 512,
                         .max_hold = nanoseconds(random.pick({0, 0, 4, 25})),
                         .max_ahead = nanoseconds(100)};
    options.late_target = random.one_in(3) ? std::optional(0.05) : std::nullopt;
    options.port_reorder.resize(options.ports);
    options.port_reorder.front() = random.pick({0, 0, 5});
    std::array<Side, 2> sides{Side(options, false), Side(options, true)};
    std::int64_t now = 1000;
    for (int number = 0; number < 400; now += random.up_to(12)) {
      for (int changes = random.pick({0, 1, 1, 1, 3}); changes > 0; --changes) {
        change_a_port(random, sides, options.ports, now, number++);
      }
      ASSERT_EQ(sides[1].settle(now), sides[0].settle(now))
          << "TAPELINE_SEED=" << seed << " at " << now;
    }
    lone_records += sides[1].lone_records;
    ASSERT_EQ(sides[0].lone_records, 0U);
  }
  EXPECT_GT(lone_records, 10'000U);
}

}  // namespace
}  // namespace tapeline::simulation
