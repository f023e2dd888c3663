#pragma once

namespace tapeline::cli {

/// Keeps a closed descriptor 0, 1 or 2 from going to the next file that is opened. It stays
/// unusable, and is marked by O_PATH. False if that could not be done.
[[nodiscard]] bool reserve_standard_streams() noexcept;

}  // namespace tapeline::cli
