#pragma once

// What the clients and the server of Cboe's gap request proxy and spin server share.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/venues/cboe/messages.hpp"

namespace tapeline::feeds::cboe {

inline constexpr std::uint64_t most_per_request = 100;
inline constexpr LoginField user_field{"user", 4};
inline constexpr LoginField password_field{"password", 10};

/// A block for a TCP connection, with one message or, as a heartbeat, with none.
[[nodiscard]] std::string tcp_block_of(std::string_view message = {});
/// A message whose body is a sequence number.
[[nodiscard]] std::string numbered(Type type, std::uint64_t sequence);
/// The block that the bytes begin with. Empty if not all of it has come.
[[nodiscard]] std::string_view first_block_in(std::string_view bytes) noexcept;

// For clients. The last three throw ServiceFault.

/// Cboe gives each of a firm's connections a session of its own, so each service has its own key.
[[nodiscard]] std::string login_block_of(const Login& login, const LoginField& session);
[[nodiscard]] std::vector<std::string_view> messages_from_server(std::string_view block);
void require_size(Message message, std::size_t size);
void require_acceptance(Message login_response, const LoginField& session);

/// Answers as both services do, for rehearsals. It takes any login, and has no quotas.
[[nodiscard]] std::size_t serve(std::string_view bytes, Caller& caller);

}  // namespace tapeline::feeds::cboe
