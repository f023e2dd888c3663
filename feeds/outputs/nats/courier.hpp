#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "feeds/outputs/nats/batch_builder.hpp"
#include "feeds/outputs/nats/broker.hpp"

namespace tapeline::feeds::nats {

/// Sends one batch again and again until the stream has all of it. The next is not begun before
/// then, so whatever a failover loses or delays, a batch's first copy never follows its successor.
class Courier {
 public:
  /// The place must outlive it.
  explicit Courier(const Place& place) noexcept : place_(&place) {}

  /// Before the first deliver(). The broker must outlive it.
  void use(Broker& broker) noexcept { broker_ = &broker; }

  /// Any batch that it still has is given up.
  void begin(Batch batch);
  /// Works for about a millisecond, and says whether the batch is now stored. Throws FeedError for
  /// trouble that will not pass.
  [[nodiscard]] bool deliver();

  [[nodiscard]] bool is_busy() const noexcept { return awaited_ > 0; }
  [[nodiscard]] const Batch& batch() const noexcept { return batch_; }
  [[nodiscard]] Clock::time_point begun_at() const noexcept { return begun_at_; }
  /// Why the batch is not stored yet, with no stop.
  [[nodiscard]] const std::string& trouble() const noexcept { return trouble_; }

 private:
  void send_what_is_missing();
  void take_receipts();
  void retry_soon(std::string trouble);

  Broker* broker_ = nullptr;
  const Place* place_;
  Batch batch_;
  std::vector<bool> is_stored_;
  std::size_t awaited_ = 0;
  Clock::time_point begun_at_;
  Clock::time_point send_at_;
  bool is_out_ = false;  // It has been sent, so receipts may come.
  std::string trouble_;
};

}  // namespace tapeline::feeds::nats
