#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "feeds/wire/lines/line_arbiter.hpp"
#include "feeds/wire/transports/mold_request.hpp"

namespace tapeline::feeds {

/// Asks a MoldUDP64 server for what an arbiter lacks. A reply is one datagram, so many requests are
/// kept in flight. It has no clock or socket, and does not allocate.
class Recovery {
 public:
  using Send = std::function<void(const MoldRequest&)>;

  /// One that `catches_up` is patient until it has first had everything.
  Recovery(std::int64_t gap_wait, bool catches_up, Send send);

  /// Call it when the arbiter has had packets, and at next_time(). The arbiter's first `lines` are
  /// the venue's own.
  void ask(const LineArbiter& arbiter, std::int64_t now, std::size_t lines);
  /// `advanced` if the reply let the arbiter deliver.
  void on_reply(const Frame& reply, bool advanced, std::int64_t now) noexcept;
  /// After the oldest hole was given up: the others get a wait of their own.
  void move_on(std::int64_t now) noexcept;

  /// Whether the server has sent messages since that, or since there were no holes.
  [[nodiscard]] bool is_answered() const noexcept { return is_answered_; }
  [[nodiscard]] std::int64_t next_time() const noexcept { return next_time_; }
  [[nodiscard]] bool is_asking() const noexcept { return !in_flight_.empty(); }
  /// No gap should be given up before this. It moves on for as long as replies fill the oldest.
  [[nodiscard]] std::int64_t hopes_until() const noexcept { return hopes_until_; }
  [[nodiscard]] std::uint64_t requests() const noexcept { return requests_; }

 private:
  struct Request {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    std::int64_t stale_at = 0;
  };
  static constexpr std::size_t most_in_flight = 32;

  void cover(const Gap& hole, const Frame::Session& session, std::int64_t now);
  void renew_hope(std::int64_t now) noexcept;

  std::int64_t gap_wait_;
  bool catches_up_;
  Send send_;
  std::vector<Request> in_flight_;
  std::uint64_t per_reply_ = 64;  // How many messages a datagram is thought to hold.
  bool has_holes_ = false;
  bool is_answered_ = false;
  std::int64_t hopeful_since_ = 0;
  std::int64_t hopes_until_ = Epoch::unsent;
  std::int64_t next_time_ = never;
  std::uint64_t requests_ = 0;
};

}  // namespace tapeline::feeds
