// MEMX's snapshots of MEMOIR Depth: the client, and a server for rehearsals. A snapshot is a replay
// with numbers of its own, whose last message says which of the feed's it is current to.

#include "feeds/venues/memx/image.hpp"
#include "feeds/venues/memx/memx_tcp.hpp"
#include "feeds/venues/memx/session_id.hpp"
#include "feeds/venues/memx/venue.hpp"

namespace tapeline::feeds {
namespace memx {
namespace {

// A template that is new may be passed over, but an order that cannot be read would be missed.
void check_part_of_snapshot(std::string_view message) {
  if (!is_whole(message) && !is_unknown(message)) {
    throw ServiceFault::sent("a message that is cut short, or is not of MEMOIR Depth");
  }
  if (const Template type = template_of(message);
      bears_trade(type) || type == Template::order_deleted || type == Template::order_reduced) {
    throw ServiceFault::sent("the messages of a live feed, and not a snapshot");
  }
}

Snapshot fetch_snapshot(Connection& server, const ServiceRequest& request, const Login& login) {
  tcp::log_in(server, login, tcp::Mode::snapshot, request.range.session);
  if (tcp::ask(server, tcp::Type::replay_all, id_of(request.range.session)).first != 1) {
    throw ServiceFault::sent("a snapshot without its start");
  }
  Snapshot snapshot;
  while (const std::optional<std::string_view> message = tcp::next_message(server)) {
    check_part_of_snapshot(*message);
    if (template_of(*message) != Template::snapshot_complete) {
      snapshot.add(*message);
    } else if (const std::uint64_t next = wire::big<std::uint64_t>(*message, time_end) + 1;
               next != 0) {
      snapshot.oldest_next = snapshot.newest_next = next;
      return snapshot;
    }
  }
  throw ServiceFault::sent("a snapshot that ends with no sequence number");
}

std::string replay_image(ServedStream& stream, std::string_view /*terms*/) {
  std::vector<std::string> messages = stream.image->messages();
  std::string complete;
  wire::append_big<std::int64_t>(complete, messages.empty() ? 0 : time_of(messages.back()));
  wire::append_big<std::uint64_t>(complete, stream.image_next - 1);
  messages.push_back(message_of(Template::snapshot_complete, complete));
  return tcp::replay_of(1, messages);
}

std::size_t serve_snapshot(std::string_view bytes, Caller& caller) {
  return tcp::serve(bytes, caller, tcp::Mode::snapshot, replay_image);
}

}  // namespace
}  // namespace memx

const SnapshotService memx_snapshots{.fetch = memx::fetch_snapshot,
                                     .login = memx::tcp::login_fields,
                                     .make_image = memx::make_image,
                                     .serve = memx::serve_snapshot};

}  // namespace tapeline::feeds
