#pragma once

// The options of sockets and shared memory. All of these throw UsageError.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/outputs/output_spec.hpp"
#include "engine/plan/input_spec.hpp"
#include "engine/plan/path_options.hpp"
#include "engine/plan/plan.hpp"
#include "feeds/wire/replay/packet_sender.hpp"

namespace tapeline::engine {

inline constexpr std::string_view udp_scheme = "udp://";
inline constexpr std::string_view shm_scheme = "shm://";

/// What follows shm://.
[[nodiscard]] std::string shared_tape_name(const std::string& url);

/// Makes `input` live, and takes from `split` the options that only such an input has.
void take_live_options(InputSpec& input, PathOptions& split, const std::string& folder);
/// Once the others have been applied.
void check_live_input(const InputSpec& input);

/// The iface= of the first of these inputs that has one, for NodeOptions::interface.
[[nodiscard]] std::string interface_of(std::span<const std::string> inputs);
[[nodiscard]] bool has_udp_input(std::span<const std::string> inputs);
/// Whether any of them has receiver=xdp.
[[nodiscard]] bool bypasses_kernel(std::span<const std::string> inputs);

/// Where the plan's packets are sent, from the -o udp:// of its job, and from its --route, --loss
/// and --recover. Empty if they are not.
[[nodiscard]] std::optional<feeds::SendOptions> send_options_of(const JobSettings& job);

}  // namespace tapeline::engine
