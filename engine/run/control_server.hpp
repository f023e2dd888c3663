#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include <tapeline/engine/control.hpp>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/files/temporary_file.hpp"

namespace tapeline::engine {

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

}  // namespace tapeline::engine
