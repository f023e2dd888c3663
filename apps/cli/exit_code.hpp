#pragma once

#include <cstdint>

namespace tapeline::cli {

enum class ExitCode : std::uint8_t {
  done = 0,
  failed = 1,
  bad_usage = 2,
  lost = 3,  ///< The output was written, but lacks something.
};

}  // namespace tapeline::cli
