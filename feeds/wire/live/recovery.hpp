#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/wire/lines/line_arbiter.hpp"

namespace tapeline::feeds {

/// Asks a venue's replay service for what an arbiter lacks, with several requests in flight. It has
/// no clock or socket, and does not allocate.
class Recovery {
 public:
  using Send = std::function<void(const MessageRange&)>;

  /// One that `catches_up` is patient until it has first had everything.
  Recovery(std::int64_t gap_wait, bool catches_up, const ReplayPace& pace, Send send);

  /// Call it when the arbiter has had packets, and at next_time(). The arbiter's first `lines` are
  /// the venue's own.
  void ask(const LineArbiter& arbiter, std::int64_t now, std::size_t lines);
  /// `advanced` if the reply let the arbiter deliver.
  void on_reply(const Frame& reply, bool advanced, std::int64_t now) noexcept;
  /// It is patient once more, until it has had everything.
  void catch_up() noexcept {
    catches_up_ = true;
    has_holes_ = false;
  }
  /// After the oldest hole was given up: the others get a wait of their own.
  void move_on(std::int64_t now) noexcept;

  /// Whether a request that is in flight names any of these messages.
  [[nodiscard]] bool has_asked_for(const Gap& range) const noexcept;
  /// Whether the server has sent messages since that, or since there were no holes.
  [[nodiscard]] bool is_answered() const noexcept { return is_answered_; }
  [[nodiscard]] std::int64_t next_time() const noexcept { return next_time_; }
  [[nodiscard]] bool is_asking() const noexcept { return !in_flight_.empty(); }
  [[nodiscard]] bool is_asking_in(const Epoch& epoch) const noexcept { return epoch.id == epoch_; }
  /// No gap should be given up before this. It moves on for as long as replies fill the oldest.
  [[nodiscard]] std::int64_t hopes_until() const noexcept { return hopes_until_; }
  [[nodiscard]] std::uint64_t requests() const noexcept { return requests_; }

 private:
  struct Request {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    std::int64_t stale_at = 0;

    [[nodiscard]] bool overlaps(const Gap& range) const noexcept {
      return end > range.first && first <= range.last;
    }
  };

  void cover(const Gap& hole, const Frame::Session& session, std::int64_t now);
  [[nodiscard]] std::int64_t wait_for_reply(std::int64_t now) const noexcept;
  void on_whole_reply(const Frame& reply) noexcept;
  void on_part_of_reply(const Frame& reply, std::int64_t now) noexcept;
  void renew_hope(std::int64_t now) noexcept;

  std::int64_t gap_wait_;
  bool catches_up_;
  ReplayPace pace_;
  Send send_;
  std::vector<Request> in_flight_;
  std::uint64_t per_reply_;  // If the pace sets none, what a datagram is thought to hold.
  std::uint64_t epoch_ = 0;  // That of the requests.
  bool has_holes_ = false;
  bool is_answered_ = false;
  std::int64_t hopeful_since_ = 0;
  std::int64_t hopes_until_ = Epoch::unsent;
  std::int64_t next_time_ = never;
  std::uint64_t requests_ = 0;
};

}  // namespace tapeline::feeds
