#include "simulation/scenario.hpp"

#include <algorithm>
#include <limits>

namespace tapeline::simulation {
namespace {

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

// How the feeds of one scenario behave. Odds of 0 mean never.
struct Market {
  std::size_t events;
  std::size_t burst;
  std::int64_t longest_gap;
  std::int64_t ticks_a_key;  // Above 1, neighbouring times tie.
  std::int64_t key_stretch;  // Above 1, keys lie too far apart to be packed into one batch.
  std::int64_t first_key;
  std::size_t step_back_odds;
  std::size_t mark_odds;
  std::size_t silence_odds;
  std::size_t future_odds;
  bool queued_up_front;
};

Market make_market(Random& random, bool backlog, const Scenario& scenario) {
  const bool keys_are_times = scenario.options.max_ahead.has_value();
  // The reference starts each watermark at the lowest integer, whose bytes are not the lowest text.
  const std::int64_t least_key = scenario.text_keys ? lowest + 1 : lowest;
  const std::size_t rarity = backlog ? 30 : 1;
  return {.events = backlog ? 1000 + random.below(3000) : random.below(400),
          .burst = random.pick<std::size_t>({1, 1, 3, 80}),
          .longest_gap = random.pick({1, 5, 40}),
          .ticks_a_key = keys_are_times ? 1 : random.pick({1, 1, 8, 100}),
          .key_stretch = keys_are_times || !random.one_in(8) ? 1 : std::int64_t{1} << 43U,
          .first_key =
              keys_are_times ? 0 : random.pick<std::int64_t>({0, -500, least_key, highest - 700}),
          .step_back_odds = rarity * random.pick<std::size_t>({0, 3, 20}),
          .mark_odds = scenario.text_keys ? 0 : random.pick<std::size_t>({0, 2, 10}),
          .silence_odds = rarity * random.pick<std::size_t>({0, 60}),
          .future_odds = keys_are_times ? rarity * 15 : 0,
          .queued_up_front = backlog && !keys_are_times};
}

std::int64_t key_at(std::int64_t time, const Market& market) {
  const std::int64_t offset = std::max<std::int64_t>(time, 0) / market.ticks_a_key;
  std::int64_t key = 0;
  return __builtin_add_overflow(market.first_key, offset * market.key_stretch, &key) ? highest
                                                                                     : key;
}

Record make_item(Random& random, const Market& market, std::int64_t time) {
  Record item;
  item.key = key_at(time - (random.one_in(market.step_back_odds) ? random.up_to(60) : 0), market);
  if (random.one_in(market.future_odds)) {
    item.key = random.pick({time + 55, time + 5000, highest});
  }
  item.received = market.queued_up_front ? 0 : time + (random.one_in(10) ? random.up_to(20) : 0);
  item.is_mark = random.one_in(market.mark_odds);
  const std::uint64_t ordered = std::uint64_t(item.key) ^ std::uint64_t(lowest);
  for (std::size_t index = 0; index < item.key_bytes.size(); ++index) {
    item.key_bytes[index] = char(ordered >> (56 - (8 * index)));
  }
  return item;
}

void fill_feeds(Random& random, const Market& market, Scenario& scenario) {
  scenario.feeds.resize(scenario.options.ports);
  std::vector<std::int64_t> silent_until(scenario.feeds.size());
  for (std::int64_t& until : silent_until) {
    until = market.silence_odds != 0 && random.one_in(6) ? highest : 0;
  }
  std::int64_t time = 0;
  std::size_t port = 0;
  for (std::size_t event = 0; event < market.events; ++event) {
    time += random.up_to(market.longest_gap);
    port = random.one_in(market.burst) ? random.below(scenario.feeds.size()) : port;
    if (random.one_in(market.silence_odds)) {
      silent_until[port] = time + random.up_to(1000);
    }
    if (time >= silent_until[port]) {
      Record item = make_item(random, market, time);
      item.port = std::uint32_t(port);
      item.number = std::uint32_t(scenario.feeds[port].items.size());
      item.group = std::uint32_t(random.below(scenario.options.groups));
      scenario.feeds[port].items.push_back(item);
    }
  }
  const bool all_files = random.one_in(6);
  for (Feed& feed : scenario.feeds) {
    feed.closes_at = nanoseconds(random.one_in(3) ? 0 : time + random.up_to(500));
    feed.backlog = all_files || random.one_in(30)
                       ? Backlog::file
                       : random.pick({Backlog::undeclared, Backlog::declared});
  }
}

void choose_merge(Random& random, bool backlog, Scenario& scenario) {
  MergeOptions& options = scenario.options;
  scenario.grouped = !backlog && random.one_in(3);
  scenario.text_keys = !backlog && !scenario.grouped && random.one_in(8);
  scenario.timed = !scenario.text_keys && random.one_in(2);
  options.ports =
      backlog ? random.pick<std::size_t>({1, 2, 2, 5, 8, 13, 16, 24, 40}) : 1 + random.below(5);
  if (scenario.grouped && random.one_in(3)) {
    options.ports = 6 + random.below(35);  // A group's watermarks then make a tree of some depth.
  }
  options.capacity =
      backlog ? random.pick<std::size_t>({37, 300, 2000}) : random.pick<std::size_t>({1, 2, 7, 64});
  options.ties = random.pick({Ties::port, Ties::port, Ties::arrival});
  options.late = random.pick({Late::pass, Late::pass, Late::reject});
  options.groups = scenario.grouped ? random.pick<std::size_t>({1, 3, 20}) : 1;
  if (random.one_in(2)) {
    options.max_hold = nanoseconds(random.pick({0, 10, 200}));
  }
  if (scenario.timed && random.one_in(2)) {
    options.max_ahead = nanoseconds(50);
  }
  if (!backlog && !scenario.text_keys && random.one_in(2)) {
    for (std::size_t port = 0; port < options.ports; ++port) {
      options.port_reorder.push_back(random.pick<std::int64_t>({0, 3, 30, 30, 500, highest}));
    }
  }
  scenario.tight_buffer = (scenario.grouped || !options.port_reorder.empty()) && random.one_in(3);
  options.buffer = scenario.tight_buffer ? 1 + random.below(12) : 400;
}

}  // namespace

Scenario make_scenario(Random& random) {
  // One run in four queues enough for the batched selection paths; the rest probe the rules.
  const bool backlog = random.one_in(4);
  Scenario scenario;
  choose_merge(random, backlog, scenario);
  fill_feeds(random, make_market(random, backlog, scenario), scenario);
  scenario.width = random.pick<std::size_t>({0, 0, 1, 2, 4, 7});
  scenario.edge_capacity =
      backlog ? random.pick<std::size_t>({100, 1000}) : random.pick<std::size_t>({1, 2, 5, 64, 64});
  scenario.largest_push = backlog ? 3000 : random.pick<std::size_t>({1, 4, 100});
  scenario.stall_odds = random.pick<std::size_t>({0, 0, 5, 40});
  scenario.tick = nanoseconds(backlog ? 3000 : random.pick({5, 30, 300}));
  return scenario;
}

std::string describe(const Scenario& scenario) {
  const MergeOptions& options = scenario.options;
  std::string text = "a merge of " + std::to_string(options.ports) + " ports, capacity " +
                     std::to_string(options.capacity) + ", buffer " +
                     std::to_string(options.buffer);
  for (const auto& [applies, name] : {std::pair{scenario.grouped, "groups"},
                                      {scenario.timed, "receive times"},
                                      {scenario.text_keys, "text keys"},
                                      {options.ties == Ties::arrival, "arrival ties"},
                                      {options.late == Late::reject, "rejection"},
                                      {options.max_hold.has_value(), "a hold"},
                                      {options.max_ahead.has_value(), "max_ahead"},
                                      {!options.port_reorder.empty(), "windows"},
                                      {scenario.width != 0, "a region"}}) {
    text += applies ? std::string(", ") + name : "";
  }
  return text;
}

std::string describe(const Record& record) {
  return "item " + std::to_string(record.number) + " of port " + std::to_string(record.port) +
         " (key " + std::to_string(record.key) + ", group " + std::to_string(record.group) + ")";
}

}  // namespace tapeline::simulation
