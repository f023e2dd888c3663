#include "feeds/outputs/nats/broker.hpp"

namespace tapeline::feeds::nats {

std::unique_ptr<Broker> connect(const Place& place) {
#ifdef TAPELINE_HAS_NATS
  return connect_with_libnats(place);
#else
  throw error_at(place,
                 "this build has no NATS client. Install libnats 3.4 or later (apt-get install "
                 "libnats-dev), and configure and build Tapeline again.");
#endif
}

}  // namespace tapeline::feeds::nats
