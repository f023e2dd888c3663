#pragma once

// How one process asks a running job for something: a Unix socket named after the job, in a folder
// that only its owner can enter. Each side also checks the other's user.

#include <cstddef>
#include <string>

#include <tapeline/feeds/errors.hpp>
#include <tapeline/pinning/run_report.hpp>

namespace tapeline::engine {

/// The socket cannot be made or reached.
class ControlError : public Error {
 public:
  using Error::Error;
};

/// Throws ResizeError if the job refuses, or ControlError.
[[nodiscard]] ResizeReport request_resize(const std::string& job_name, const std::string& region,
                                          std::size_t width);

}  // namespace tapeline::engine
