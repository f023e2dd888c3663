#include "feeds/venues/nasdaq/soup_bin_tcp.hpp"

#include <charconv>

#include <fmt/core.h>

#include "feeds/io/bytes/append.hpp"
#include "feeds/io/bytes/text.hpp"

namespace tapeline::feeds::nasdaq::soup {
namespace {

constexpr std::size_t session_width = 10;

/// Its type and its payload. Heartbeats and debug text are passed over.
std::string_view next_frame(Connection& server) {
  for (;;) {
    const std::string_view frame = server.read(wire::big<std::uint16_t>(server.read(2), 0));
    if (frame.empty()) {
      throw ServiceFault::sent("a SoupBinTCP frame with no type");
    }
    if (frame[0] != 'H' && frame[0] != '+') {
      server.renew();
      return frame;
    }
  }
}

}  // namespace

std::string frame_of(char type, std::string_view payload) {
  std::string frame;
  wire::append_big<std::uint16_t>(frame, 1 + payload.size());
  return frame.append(1, type).append(payload);
}

std::optional<std::uint64_t> number_in(std::string_view field) noexcept {
  field = trimmed(field);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(field.begin(), field.end(), number);
  return error == std::errc() && end == field.end() ? std::optional(number) : std::nullopt;
}

std::uint64_t log_in(Connection& server, const Login& login, std::uint64_t wanted) {
  server.send(frame_of('L', fmt::format("{:<6}{:<10}{:10}{:>20}", login.at("user"),
                                        login.at("password"), "", wanted)));
  const std::string_view frame = next_frame(server);
  if (frame.starts_with("JA")) {
    throw ServiceFault(
        "it refused the login. Correct user= and password= in the login file, and restart.",
        /*is_final=*/true);
  }
  if (frame.starts_with('J')) {
    throw ServiceFault("it has no session open. Check the service's hours.");
  }
  const std::optional<std::uint64_t> next =
      frame[0] == 'A' && frame.size() >= 1 + session_width + number_width
          ? number_in(frame.substr(1 + session_width, number_width))
          : std::nullopt;
  if (!next) {
    throw ServiceFault::sent("no SoupBinTCP answer to the login");
  }
  server.keep_alive(frame_of('R'));
  return *next;
}

std::string_view next_message(Connection& server) {
  const std::string_view frame = next_frame(server);
  if (frame[0] == 'Z') {
    throw ServiceFault("it ended its session before the answer was whole. Check its hours.");
  }
  if (frame[0] != 'S') {
    throw ServiceFault::sent("a SoupBinTCP frame of a type that has no place there");
  }
  return frame.substr(1);
}

std::string_view client_frame_in(std::string_view bytes) noexcept {
  if (bytes.size() < 3 || std::string_view("LROU+").find(bytes[2]) == std::string_view::npos) {
    return {};
  }
  const std::size_t size = 2U + wire::big<std::uint16_t>(bytes, 0);
  return size >= 3 && size <= bytes.size() ? bytes.substr(0, size) : std::string_view();
}

std::string acceptance_of(std::string_view session, std::uint64_t next) {
  return frame_of('A', fmt::format("{:>10}{:>20}", wire::text(session, 0, session_width), next));
}

}  // namespace tapeline::feeds::nasdaq::soup
