#pragma once

// SoupBinTCP 3.00, which carries GLIMPSE. The client's functions throw ServiceFault.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "feeds/io/input/recovery_service.hpp"

namespace tapeline::feeds::nasdaq::soup {

inline constexpr std::array<LoginField, 2> login_fields{{{"user", 6}, {"password", 10}}};
inline constexpr std::size_t number_width = 20;

[[nodiscard]] std::string frame_of(char type, std::string_view payload = {});
/// Digits with spaces on either side.
[[nodiscard]] std::optional<std::uint64_t> number_in(std::string_view field) noexcept;

/// Logs in to the current session, and returns the number of the first message that will come.
[[nodiscard]] std::uint64_t log_in(Connection& server, const Login& login, std::uint64_t wanted);
/// It is valid until the connection is next read.
[[nodiscard]] std::string_view next_message(Connection& server);

/// For a server: the client's frame that the bytes begin with, length included, or nothing.
[[nodiscard]] std::string_view client_frame_in(std::string_view bytes) noexcept;
[[nodiscard]] std::string acceptance_of(std::string_view session, std::uint64_t next);

}  // namespace tapeline::feeds::nasdaq::soup
