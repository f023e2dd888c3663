#include "engine/inputs/stream_ports.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <ranges>
#include <tuple>

#include "engine/inputs/trade_readers.hpp"
#include "feeds/io/input/stream_end.hpp"

namespace tapeline::engine {
namespace {

struct Candidate {
  std::uint32_t input = 0;
  feeds::Address address{};
  std::optional<std::size_t> stream{};
  feeds::CaptureMergeSetup::Port port{};
};

void add_streams(std::vector<Candidate>& candidates, const feeds::CaptureFeed& feed) {
  feed.require_a_feed();
  std::size_t number = 0;
  for (const feeds::StreamSummary& stream : feed.streams()) {
    candidates.push_back({stream.input, stream.address, number++, {.trades = stream.tally.taken}});
  }
}

void add_streams(std::vector<Candidate>& candidates, const Plan& plan, const Port& port,
                 const feeds::TradeSchema& schema, Progress& progress) {
  std::atomic<std::uint64_t> bytes_read{0};
  const std::optional<std::uint64_t> total = plan.size_of(port);
  const Progress::Stage stage(progress, [&] {
    return Progress::Reading{"checking", bytes_read.load(std::memory_order_relaxed), total};
  });
  const PortCopy copy(plan, port, bytes_read);
  const std::unique_ptr<feeds::CaptureFeed> feed = open_captures(plan, copy.inputs(), schema);
  std::map<std::size_t, std::vector<Trade>> ends;
  while (feed->step([&ends](const auto& decoded) {
    for (const Trade& record : decoded.trades | std::views::filter(feeds::is_stream_end)) {
      ends[decoded.stream].push_back(record);
    }
  }) != feeds::Flow::end) {
  }
  const std::size_t first = candidates.size();
  add_streams(candidates, *feed);
  for (auto& [stream, its_ends] : ends) {
    candidates[first + stream].port.ends = std::move(its_ends);
  }
}

void number_ports(std::vector<Candidate>& candidates, StreamPorts& found) {
  std::ranges::sort(candidates, {}, [](const Candidate& one) {
    return std::tie(one.input, one.address, one.stream);
  });
  for (const Candidate& candidate : candidates) {
    if (candidate.stream) {
      found.setup.port_of_stream[*candidate.stream] = found.inputs.size();
    } else if (candidate.port.reader == nullptr) {
      found.setup.shared_port = found.inputs.size();
    }
    found.setup.ports.push_back(candidate.port);
    found.inputs.push_back(candidate.input);
  }
}

}  // namespace

StreamPorts find_stream_ports(const Plan& plan,
                              std::span<const std::unique_ptr<feeds::InputReader<Trade>>> readers,
                              const feeds::TradeSchema& schema, Progress& progress) {
  StreamPorts found;
  std::vector<Candidate> candidates;
  for (std::size_t port = 0; port < readers.size(); ++port) {
    const std::uint32_t input = plan.ports[port].front();
    auto* const captures = dynamic_cast<feeds::CaptureFeed*>(readers[port].get());
    if (captures == nullptr) {
      candidates.push_back({.input = input, .port = {readers[port].get()}});
      continue;
    }
    found.setup.captures = captures;
    const std::size_t before = candidates.size();
    if (plan.can_read_twice(plan.ports[port])) {
      add_streams(candidates, plan, plan.ports[port], schema, progress);
    }
    found.setup.port_of_stream.resize(candidates.size() - before);
    if (candidates.size() == before) {
      candidates.push_back({.input = input});
    }
  }
  number_ports(candidates, found);
  return found;
}

StreamPorts stream_ports_of(const feeds::CaptureFeed& captures) {
  StreamPorts found;
  std::vector<Candidate> candidates;
  add_streams(candidates, captures);
  found.setup.port_of_stream.resize(candidates.size());
  if (candidates.empty()) {
    candidates.emplace_back();
  }
  number_ports(candidates, found);
  return found;
}

}  // namespace tapeline::engine
