// The other feeds on MEMX-UDP. Each message names its feed's schema.

#include "feeds/venues/memx/messages.hpp"
#include "feeds/venues/memx/venue.hpp"

namespace tapeline::feeds {
namespace memx {
namespace {

template <Schema Wanted>
bool is_of(std::string_view message) {
  return schema_of(message) == Wanted;
}

bool is_of_another_schema(std::string_view message) {
  const std::optional<Schema> schema = schema_of(message);
  return schema && (schema < Schema::depth || schema > Schema::last_sale);
}

}  // namespace
}  // namespace memx

const LookAlike memoir_top{"MEMOIR Top of Book", &memx_udp, memx::is_of<memx::Schema::top>,
                           "For the venue's trades and quotes, use its MEMOIR Depth feed."};
const LookAlike memoir_last_sale{"MEMOIR Last Sale", &memx_udp,
                                 memx::is_of<memx::Schema::last_sale>,
                                 "The venue's MEMOIR Depth feed has the same trades."};
const LookAlike memx_options{"one of MEMX's options feeds, or another that is not for equities",
                             &memx_udp, memx::is_of_another_schema,
                             "Of MEMX's feeds, only MEMOIR Depth for equities can be read."};

}  // namespace tapeline::feeds
