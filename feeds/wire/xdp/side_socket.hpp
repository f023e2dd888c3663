#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "feeds/wire/live/datagram_receiver.hpp"
#include "feeds/wire/xdp/notices.hpp"

namespace tapeline::feeds {

/// The kernel socket beside a line's rings. It joins the group, holds the port, and gets the
/// datagrams that no ring can: fragments, jumbo frames, and those on other queues or from this
/// host.
///
/// Threads: one.
class SideSocket {
 public:
  /// `notices` must outlive it.
  SideSocket(std::unique_ptr<DatagramReceiver> socket, NoticeReader& notices) noexcept
      : socket_(std::move(socket)), notices_(&notices) {}

  /// Call it only when none waits. It ends the life of those that have been taken.
  void read(std::int64_t now, std::int64_t steady_to_utc) {
    const std::chrono::nanoseconds before = std::chrono::steady_clock::now().time_since_epoch();
    const DatagramReceiver::Batch batch = socket_->receive(now);
    waiting_ = batch.datagrams;
    steady_to_utc_ = steady_to_utc;
    time_the_first();
    if (!waiting_.empty() || !batch.drained) {
      return;
    }
    if (const std::optional<std::int64_t> awaited = notices_->first_awaited(before.count())) {
      next_time_ = *awaited == NoticeReader::unknown ? *awaited : *awaited + steady_to_utc;
    } else {
      next_time_ = never;
      drops_ = socket_->drops_in_all();
    }
  }

  [[nodiscard]] bool has_waiting() const noexcept { return !waiting_.empty(); }
  [[nodiscard]] ReceivedDatagram take() noexcept {
    const ReceivedDatagram first{waiting_.front().bytes, next_time_};
    waiting_ = waiting_.subspan(1);
    time_the_first();
    return first;
  }

  /// No datagram that came before this is left to take, or on its way.
  [[nodiscard]] std::int64_t next_time() const noexcept { return next_time_; }
  [[nodiscard]] bool is_drained() const noexcept { return next_time_ == never; }
  /// As of when it was last drained.
  [[nodiscard]] std::uint64_t drops() const noexcept { return drops_; }
  [[nodiscard]] const DatagramReceiver& receiver() const noexcept { return *socket_; }

 private:
  void time_the_first() noexcept {
    if (waiting_.empty()) {
      next_time_ = NoticeReader::unknown;
      return;
    }
    const auto& [payload, stamp] = waiting_.front();
    next_time_ = notices_->match(payload, stamp - steady_to_utc_) + steady_to_utc_;
  }

  std::unique_ptr<DatagramReceiver> socket_;
  NoticeReader* notices_;
  std::span<const ReceivedDatagram> waiting_;
  std::int64_t next_time_ = never;
  std::int64_t steady_to_utc_ = 0;
  std::uint64_t drops_ = 0;
};

}  // namespace tapeline::feeds
