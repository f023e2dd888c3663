#pragma once

#include <stdexcept>

namespace tapeline {

/// The graph cannot run as it was put together. Thrown before any node is opened.
class GraphError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A CPU that was asked for by number cannot be had. The message names the ones that can.
/// Thrown before any node is polled.
class CpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tapeline
