#pragma once

// The options of nats://. The parsers throw UsageError.

#include <string>
#include <string_view>

#include "engine/plan/path_options.hpp"
#include "feeds/outputs/nats/options.hpp"

namespace tapeline::engine {

inline constexpr std::string_view nats_scheme = "nats://";
inline constexpr std::string_view nats_input_keys =
    "start, position, follow, partitions, stream, silence, timeout, foreign, user, password_file, "
    "token_file, creds, nkey, tls, ca, cert, key, venue, clock_offset and reorder";

/// Takes from `split` the options that only nats:// has. Their files' paths start from `folder`.
[[nodiscard]] feeds::nats::ReaderOptions take_nats_input(PathOptions& split,
                                                         const std::string& folder);
/// It leaves on_full=, and refuses any that it does not know. `where` begins each message.
[[nodiscard]] feeds::nats::SenderOptions take_nats_output(const std::string& where,
                                                          PathOptions& split,
                                                          const std::string& folder);

}  // namespace tapeline::engine
