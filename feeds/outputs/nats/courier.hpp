#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "feeds/outputs/nats/batch_builder.hpp"
#include "feeds/outputs/nats/broker.hpp"

namespace tapeline::feeds::nats {

/// Sends batches again and again until the stream has all of them.
///
/// Invariant: whatever is lost, delayed or refused, a batch's first copy never follows its
/// successor's. In a stream that nobody else writes to, each message has a slot: the one sequence
/// number at which any copy of it may be stored. The stream reaches a slot only when all before it
/// are filled, so several batches may be in flight. Without slots, a batch leaves only when the
/// last is acknowledged. If another does write, batches may overtake: all then go again, in order.
///
/// Threads: one at a time. It reads no clock.
class Courier {
 public:
  /// The place must outlive it.
  explicit Courier(const Place& place) noexcept : place_(&place) {}

  /// Before the first begin(). The broker must outlive it.
  void use(Broker& broker) noexcept { broker_ = &broker; }
  /// Before the first begin(), and only for a stream that nobody else writes to.
  void take_slots_in(const StreamFacts& stream);

  [[nodiscard]] bool has_room() const noexcept { return flights_.size() < window_; }
  /// Only if it has room.
  void begin(Batch batch, Clock::time_point now);
  /// Only if it is busy. Works for about a millisecond, and gives the oldest batch back if that is
  /// now stored. Throws FeedError for trouble that will not pass.
  [[nodiscard]] std::optional<Batch> deliver(Clock::time_point now);

  [[nodiscard]] bool is_busy() const noexcept { return !flights_.empty(); }
  /// It gives them up for good if the stream turns out to have been changed by another.
  [[nodiscard]] bool has_slots() const noexcept { return has_slots_; }
  [[nodiscard]] Clock::time_point last_begun_at() const noexcept { return last_begun_at_; }
  /// When the oldest batch became the oldest.
  [[nodiscard]] Clock::time_point waiting_since() const noexcept { return waiting_since_; }
  /// Why the oldest batch is not stored yet, with no stop.
  [[nodiscard]] const std::string& trouble() const noexcept { return trouble_; }

 private:
  enum class Progress : std::uint8_t { due, sent, stored };

  struct Flight {
    /// The number of parts if all are stored.
    [[nodiscard]] std::size_t first_missing() const noexcept;
    [[nodiscard]] bool is_stored() const noexcept { return first_missing() == parts.size(); }

    Batch batch;
    std::vector<Progress> parts;
    std::uint64_t first_slot = 0;
    Clock::time_point begun_at;
    std::string refusal{};
    bool may_have_overtaken = false;
  };

  void go_back(Clock::time_point now);
  void send_due_parts(Flight& flight);
  void take(const Receipt& receipt, Clock::time_point now);
  void look_in_slots(Clock::time_point now);
  void give_up_slots();
  [[nodiscard]] Batch retire_oldest(Clock::time_point now);
  void await_oldest(Clock::time_point now);
  void retry_soon(std::string trouble, Clock::time_point now);

  Broker* broker_ = nullptr;
  const Place* place_;
  bool has_slots_ = false;
  std::string stream_;
  std::uint64_t next_slot_ = 0;
  std::deque<Flight> flights_;
  std::size_t window_ = 1;  // How many of the oldest batches may be sent.
  Clock::time_point last_begun_at_;
  Clock::time_point waiting_since_;
  Clock::time_point go_back_at_;
  bool is_out_ = false;  // Something has been sent, so receipts may come.
  std::string trouble_;
};

}  // namespace tapeline::feeds::nats
