#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tapeline {

/// The graph cannot run as it was put together. Thrown before any node is opened.
class GraphError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// No fusion can meet the constraints of these nodes. Without any one of them, one could.
class ConstraintError : public GraphError {
 public:
  ConstraintError(const std::string& message, std::vector<std::string> nodes)
      : GraphError(message),
        nodes_(std::make_shared<const std::vector<std::string>>(std::move(nodes))) {}

  [[nodiscard]] const std::vector<std::string>& nodes() const noexcept { return *nodes_; }

 private:
  std::shared_ptr<const std::vector<std::string>> nodes_;  // Copying an exception must not throw.
};

/// A region was not resized, and runs on as it was.
class ResizeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A CPU that was asked for by number cannot be had. The message names the ones that can.
/// Thrown before any node is polled.
class CpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tapeline
