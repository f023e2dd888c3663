#include "feeds/venues/cboe/services.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "feeds/io/bytes/append.hpp"
#include "feeds/venues/cboe/unit_header.hpp"

namespace tapeline::feeds::cboe {

std::string tcp_block_of(std::string_view message) {
  return block_of(0, 0, std::span(&message, message.empty() ? 0 : 1));
}

std::string numbered(Type type, std::uint64_t sequence) {
  std::string body;
  wire::append_little<std::uint32_t>(body, on_the_wire(sequence));
  return message_of(type, body);
}

std::string_view first_block_in(std::string_view bytes) noexcept {
  if (bytes.size() < header_size) {
    return {};
  }
  const std::size_t size =
      std::max<std::size_t>(wire::little<std::uint16_t>(bytes, 0), header_size);
  return bytes.size() < size ? std::string_view() : bytes.substr(0, size);
}

std::string login_block_of(const Login& login, const LoginField& session) {
  std::string body;
  wire::append_padded(body, login.at(session.key), session.width, ' ');
  wire::append_padded(body, login.at(user_field.key), user_field.width + 2, ' ');
  wire::append_padded(body, login.at(password_field.key), password_field.width, ' ');
  return tcp_block_of(message_of(Type::login, body));
}

std::vector<std::string_view> messages_from_server(std::string_view block) {
  std::vector<std::string_view> messages;
  if (const std::string_view fault = split_block(block, messages); !fault.empty()) {
    throw ServiceFault::sent(fmt::format("a block that cannot be read, as {}", fault));
  }
  return messages;
}

void require_size(Message message, std::size_t size) {
  if (message.bytes().size() < size) {
    throw ServiceFault::sent("a message that is too short for its type");
  }
}

void require_acceptance(Message login_response, const LoginField& session) {
  require_size(login_response, 3);
  const char status = login_response.bytes()[2];
  if (status == 'B') {
    throw ServiceFault(fmt::format(
        "its session is in use. Stop the other client, or give another {}= in the login file.",
        session.key));
  }
  if (status != 'A') {
    throw ServiceFault(
        fmt::format("it refused the login, so nothing more is asked. Correct {} in the login file, "
                    "and restart.",
                    status == 'S' ? fmt::format("{}=", session.key) : "user= and password="),
        /*is_final=*/true);
  }
}

}  // namespace tapeline::feeds::cboe
