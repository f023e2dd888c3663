#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include <tapeline/pinning/graph.hpp>

#include "feeds/wire/live/udp_feed.hpp"
#include "perf/bench/packet_source.hpp"

namespace tapeline::perf {

/// The graph of `merge udp://` up to its outputs, as a path for the rig.
class FeedHandler : public PacketSource {
 public:
  using Receiver = std::unique_ptr<feeds::DatagramReceiver>;

  /// `wrap` may put something of its own before each receiver.
  FeedHandler(Engine engine, const Wire& its_wire, std::size_t ports,
              const std::function<Receiver(Receiver)>& wrap = std::identity(), Kinds kinds = {},
              const feeds::UdpFeedOptions& options = {});

  void receive(Arrivals& arrivals, Signals& signals, const TwoCores& cores);

  /// If there is one, it adds nodes before the sink.
  std::function<Stream<Trade>(Graph&, Stream<Trade>, const NameTable&)> add_outputs;

 private:
  Engine engine_;
  NameTable names_;
  detail::Arena reserve_;
  feeds::TradeSchema schema_{.names = &names_, .reserve = &reserve_};
  std::deque<feeds::FeedInput> inputs_;
  std::vector<std::unique_ptr<feeds::LiveInput>> feeds_;
};

}  // namespace tapeline::perf
