// For a build without libxdp.

#include "feeds/wire/live/xdp_receivers.hpp"

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the real one has state
std::unique_ptr<DatagramReceiver> XdpReceivers::open(const UdpEndpoint& endpoint,
                                                     std::size_t buffer_size) {
  require_usable(endpoint.interface, buffer_size);
  return nullptr;
}

void XdpReceivers::require_usable(const std::string& /*interface*/, std::size_t /*buffer_size*/) {
  throw FeedError(
      "receiver=xdp: this build of Tapeline has no libxdp. Install libxdp-dev and libbpf-dev and "
      "build it again, or leave receiver= out.");
}

}  // namespace tapeline::feeds
