#pragma once

// How one process asks a running job for something: a Unix socket named after the job, in a folder
// that only its owner can enter. Each side also checks the other's user.

#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>

#include <tapeline/pinning/run_report.hpp>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/files/temporary_file.hpp"

namespace tapeline::job {

/// The socket cannot be made or reached.
class ControlError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Answers requests, one at a time, from a thread that sleeps between them.
class ControlServer {
 public:
  using Resize = std::function<ResizeReport(const std::string& region, std::size_t width)>;

  /// Throws ControlError, as when a job of that name is running.
  ControlServer(const std::string& job_name, Resize resize);
  ControlServer(const ControlServer&) = delete;
  ControlServer& operator=(const ControlServer&) = delete;
  ~ControlServer();

 private:
  void serve() const;
  void answer(int client) const;

  Resize resize_;
  feeds::Descriptor listener_;
  std::optional<feeds::RemovedAtExit> socket_file_;
  std::thread thread_;
};

/// Throws ResizeError if the job refuses, or ControlError.
[[nodiscard]] ResizeReport request_resize(const std::string& job_name, const std::string& region,
                                          std::size_t width);

}  // namespace tapeline::job
