// The client of a unit's spin server, which gives its resting orders and its symbols' statuses.

#include <algorithm>

#include "feeds/venues/cboe/image.hpp"
#include "feeds/venues/cboe/services.hpp"
#include "feeds/venues/cboe/unit_header.hpp"
#include "feeds/venues/cboe/venue.hpp"

namespace tapeline::feeds {
namespace cboe {
namespace {

constexpr LoginField spin_session_field{"spin_session", 4};
constexpr std::array spin_login{spin_session_field, user_field, password_field};

/// The messages of a connection, one at a time. Each is valid until the next is asked for.
class ServerMessages {
 public:
  explicit ServerMessages(Connection& server) noexcept : server_(&server) {}

  [[nodiscard]] Message next() {
    while (taken_ == messages_.size()) {
      block_ = server_->read(header_size);
      block_ += server_->read(
          std::max<std::size_t>(wire::little<std::uint16_t>(block_, 0), header_size) - header_size);
      messages_ = messages_from_server(block_);
      taken_ = 0;
    }
    return Message(messages_[taken_++]);
  }

 private:
  Connection* server_;
  std::string block_;
  std::vector<std::string_view> messages_;
  std::size_t taken_ = 0;
};

struct Spin {
  std::uint32_t sequence = 0;  // Of the last message that it reflects.
  std::uint32_t orders = 0;
};

/// The message after the one that a server names, counted past any wrap as `near` is.
std::uint64_t next_after(std::uint32_t sequence, std::uint64_t near) noexcept {
  const std::uint64_t laps =
      (near + (highest_sequence / 2) - std::min<std::uint64_t>(sequence, near)) / highest_sequence;
  return sequence + (laps * highest_sequence) + 1;
}

// The server names a new image each second. One will do if the client has all that follows it.
Spin ask_for_spin(Connection& server, ServerMessages& messages, std::uint64_t first_kept) {
  for (bool has_asked = false;;) {
    const Message message = messages.next();
    if (message.type() == Type::login_response) {
      require_acceptance(message, spin_session_field);
    } else if (message.type() == Type::image_available && !has_asked) {
      require_size(message, 6);
      has_asked = next_after(message.u32(2), first_kept) >= first_kept;
      server.send(has_asked ? tcp_block_of(numbered(Type::spin_request, message.u32(2))) : "");
    } else if (message.type() == Type::spin_response) {
      require_size(message, 11);
      if (message.bytes()[10] == 'A') {
        return {message.u32(2), message.u32(6)};
      }
      if (message.bytes()[10] != 'O') {
        throw ServiceFault(
            "it refused a spin, as another is under way. Stop any other client that has this "
            "login.");
      }
      has_asked = false;  // That image has grown too old.
    }
  }
}

Snapshot fetch_spin(Connection& server, const ServiceRequest& request, const Login& login) {
  server.send(login_block_of(login, spin_session_field));
  server.keep_alive(tcp_block_of());
  ServerMessages messages(server);
  const Spin spin = ask_for_spin(server, messages, request.range.first);
  Snapshot snapshot;
  std::uint64_t orders = 0;
  Message message = messages.next();
  for (; message.type() != Type::spin_finished; message = messages.next()) {
    if (message.action() == Action::unknown) {
      continue;
    }
    if (!message.is_sound()) {
      throw ServiceFault::sent("a message that cannot be read");
    }
    if (message.action() != Action::add && message.action() <= Action::trade_break) {
      throw ServiceFault::sent("the messages of a live feed, and not a spin");
    }
    orders += message.action() == Action::add ? 1U : 0U;
    snapshot.add(message.bytes());
    server.renew();
  }
  require_size(message, 6);
  if (message.u32(2) != spin.sequence || orders != spin.orders) {
    throw ServiceFault::sent("a spin that is not the one that it announced");
  }
  snapshot.add(
      message.bytes());  // It tells the decoder which executions are older than its prices.
  snapshot.oldest_next = snapshot.newest_next = next_after(spin.sequence, request.range.first);
  return snapshot;
}

}  // namespace
}  // namespace cboe

const SnapshotService pitch_spin{
    .fetch = cboe::fetch_spin,
    .login = cboe::spin_login,
    .make_image = []() -> std::unique_ptr<MarketImage> { return std::make_unique<cboe::Image>(); },
    .serve = cboe::serve};

}  // namespace tapeline::feeds
