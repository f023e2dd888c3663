#include "perf/bench/feed_handler.hpp"

#include <chrono>
#include <string>
#include <utility>

#include "engine/duplicates/deduplicating.hpp"
#include "engine/graph/consolidating.hpp"
#include "engine/plan/merge_options.hpp"
#include "feeds/io/input/live_memory.hpp"
#include "feeds/wire/streams/capture_merge.hpp"
#include "perf/bench/graph_tail.hpp"

namespace tapeline::perf {

FeedHandler::FeedHandler(Engine engine, const Wire& its_wire, std::size_t ports,
                         const std::function<Receiver(Receiver)>& wrap, Kinds kinds,
                         const feeds::UdpFeedOptions& options)
    : PacketSource(its_wire), engine_(std::move(engine)) {
  using namespace std::chrono_literals;
  schema_.kinds = kinds;
  adds_orders = kinds.nbbo;
  names_.reserve();
  feeds::reserve_for_decoders(reserve_);
  feeds::XdpReceivers xdp;
  for (std::uint32_t port = 0; port < ports; ++port) {
    std::vector<Receiver> receivers;
    while (receivers.size() < wire.lines) {
      const feeds::UdpEndpoint line = endpoint_of(port, receivers.size());
      receivers.push_back(wrap(wire.bypasses_kernel
                                   ? xdp.open(line, options.socket_buffer)
                                   : feeds::open_udp_receiver(line, options.socket_buffer)));
      connect(port, receivers.back()->address(), receivers.back()->doorbell().descriptor());
    }
    inputs_.push_back({"input_" + std::to_string(port),
                       port,
                       {"itch", "XPSX", std::chrono::sys_days(2020y / 1 / 30)}});
    feeds_.push_back(feeds::open_udp_feed(inputs_.back(), schema_, options, std::move(receivers)));
  }
}

void FeedHandler::receive(Arrivals& arrivals, Signals& signals, const TwoCores& cores) {
  Graph graph;
  std::vector<Stream<Trade>> ports;
  ports.reserve(feeds_.size());
  for (const auto& feed : feeds_) {
    ports.push_back(
        graph.source(inputs_[ports.size()].name,
                     feeds::make_live_source(*feed, {.has_hold = engine_.hold.has_value()}),
                     {.colocate = {"receiver"}}));
  }
  Stream<Trade> tape = graph.merge<&Trade::ts_event, feeds::arrival_of>(
      "merge",
      {.capacity = engine::port_capacity_for(ports.size()),
       .max_hold = engine_.hold,
       .max_ahead = std::chrono::seconds(1)},
      ports);
  // The channels are of one venue, so the command would look for copies among them.
  if (ports.size() > 1) {
    tape = graph.add("deduplicate", feeds::make_deduplicating(names_, {}), tape);
  }
  if (schema_.kinds.nbbo) {
    tape = graph.add("nbbo", engine::make_consolidating({&names_, schema_.kinds}), tape);
  }
  if (add_outputs) {
    tape = add_outputs(graph, tape, names_);
  }
  GraphTail{&engine_, &names_, &Trade::trade_id, &arrivals, &signals, &cores}.run(
      graph, tape, {.stop = &is_closed, .clock = []() noexcept {
                      return std::chrono::nanoseconds(feeds::utc_now());
                    }});
}

Contender tapeline_over_udp(const Engine& engine, const Wire& wire) {
  return {our_name, true, [engine, wire](const Schedule& schedule, const Rig& rig) {
            FeedHandler path(engine, wire, schedule.ports);
            return run_open_loop(path, schedule, rig);
          }};
}

}  // namespace tapeline::perf
