#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <optional>
#include <string>

#include <tapeline/feeds/diagnostic.hpp>
#include <tapeline/feeds/errors.hpp>

namespace tapeline::feeds {

/// Whether an output of a live run is up. One that fails is tried again every second, until that
/// cannot help, and the user is told when it goes down and when it is back.
class Outage {
 public:
  struct Setup {
    std::string name;
    /// The run's outputs that have not given up. It must outlive this.
    std::atomic<std::size_t>* survivors = nullptr;
    std::function<void(const Diagnostic&)> say;
  };

  explicit Outage(Setup setup) noexcept : setup_(std::move(setup)) {}

  /// Calls `action`, unless it is too soon after a failure, and returns whether that was done.
  /// After a failure, `can_retry` says whether the output is still whole. The last of a run's
  /// outputs to give up throws what made it do so.
  bool attempt(const auto& action, const auto& can_retry, bool is_last_chance) {
    if (failure_ || (retry_at_ && !is_last_chance && Clock::now() < *retry_at_)) {
      return false;
    }
    try {
      action();
      end();
      return true;
    } catch (const FeedError& error) {
      begin(error.diagnostic(), is_last_chance || !can_retry());
    } catch (const OutputClosed&) {
      begin({setup_.name, {}, "its reader has left."}, /*gives_up=*/true);
    }
    return false;
  }

  [[nodiscard]] bool is_down() const noexcept { return retry_at_.has_value(); }
  /// Why it gave up, if it did.
  [[nodiscard]] const std::optional<Diagnostic>& failure() const noexcept { return failure_; }
  [[nodiscard]] const Setup& setup() const noexcept { return setup_; }

 private:
  using Clock = std::chrono::steady_clock;

  /// Call it while the exception is being handled.
  void begin(const Diagnostic& cause, bool gives_up);
  void end();

  Setup setup_;
  std::optional<Clock::time_point> retry_at_;
  std::optional<Diagnostic> failure_;
};

}  // namespace tapeline::feeds
