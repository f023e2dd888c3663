#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <variant>

#include <tapeline/pinning/run_report.hpp>

namespace tapeline::detail {

/// Where other threads leave requests for the one that runs a graph.
///
/// Threads: any.
class ResizeRequests {
 public:
  struct Request {
    std::string region;
    std::size_t width = 0;
    /// A refusal is its message: an exception that two threads share looks like a race to TSan.
    std::promise<std::variant<ResizeReport, std::string>> answer{};
  };

  /// Waits for the answer. Throws ResizeError.
  ResizeReport submit(std::string region, std::size_t width);

  /// Waits for a request. Empty if it was woken instead.
  [[nodiscard]] std::optional<Request> next();
  void wake();
  /// Refuses all that are waiting, and all that follow.
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Request> waiting_;
  bool woken_ = false;
  bool closed_ = false;
};

}  // namespace tapeline::detail
