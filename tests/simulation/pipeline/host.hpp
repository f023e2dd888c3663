#pragma once

// The host that a run is on: its clock, its sockets and the system that it sends batches to.

#include <algorithm>
#include <deque>
#include <map>
#include <vector>

#include <tapeline/core/batcher.hpp>
#include <tapeline/core/loss.hpp>

#include "feeds/wire/live/datagram_receiver.hpp"
#include "simulation/pipeline/run.hpp"

namespace tapeline::simulation::pipeline {

struct Host {
  [[nodiscard]] std::int64_t clock_at(std::int64_t time) const {
    return time + std::prev(errors.upper_bound(time))->second;
  }
  [[nodiscard]] bool stumbles(std::size_t odds) const {
    return now < calm_at && random->one_in(odds);
  }

  Random* random;
  std::int64_t calm_at;
  std::int64_t now = opening - microsecond;
  /// How far its clock is out, from each true time on.
  std::map<std::int64_t, std::int64_t> errors{{0, 0}};
};

/// It is its own poller, so its source parks as it would on a real socket.
class FakeSocket final : public feeds::DatagramReceiver, private Poller {
 public:
  FakeSocket(const Host& host, std::uint16_t port, const std::vector<Datagram>& datagrams)
      : host_(&host), port_(port), coming_(datagrams.begin(), datagrams.end()) {}

  void expect(Datagram datagram) {
    coming_.insert(std::ranges::upper_bound(coming_, datagram.arrival, {}, &Datagram::arrival),
                   std::move(datagram));
  }

  Batch receive(std::int64_t /*now*/) override {
    if (!doorbell_.answer()) {
      return {};
    }
    taken_.clear();
    views_.clear();
    for (auto room = host_->random->pick({1, 4, 32}); room > 0 && has_more(); --room) {
      const Datagram& datagram = taken_.emplace_back(std::move(coming_.front()));
      views_.push_back({datagram.bytes, host_->clock_at(datagram.arrival)});
      coming_.pop_front();
    }
    return {views_, !has_more()};
  }
  [[nodiscard]] feeds::Address address() const noexcept override {
    return feeds::Address::ipv4(0xe9000001, port_);
  }
  [[nodiscard]] std::uint64_t drops_seen() const noexcept override { return 0; }
  [[nodiscard]] std::uint64_t drops_in_all() const noexcept override { return 0; }
  [[nodiscard]] std::size_t buffer_size() const noexcept override { return std::size_t{1} << 30U; }
  [[nodiscard]] Doorbell& doorbell() noexcept override { return doorbell_; }

 private:
  [[nodiscard]] bool has_more() const {
    return !coming_.empty() && coming_.front().arrival <= host_->now;
  }
  void poll(std::chrono::nanoseconds /*now*/) override {
    if (has_more()) {
      doorbell_.ring();
    }
  }
  [[nodiscard]] std::span<const int> descriptors() const noexcept override { return {}; }

  Doorbell doorbell_{static_cast<Poller&>(*this)};
  const Host* host_;
  std::uint16_t port_;
  std::deque<Datagram> coming_;
  std::deque<Datagram> taken_;
  std::vector<feeds::ReceivedDatagram> views_;
};

class FlakySink final : public SpanSink<Trade> {
 public:
  FlakySink(const BatchOptions& options, const Host& host, Outcome& outcome)
      : SpanSink(options, {.first_wait = std::chrono::microseconds(50)}),
        most_records_(options.records.value()),
        host_(&host),
        outcome_(&outcome) {}

  bool control(const Trade& record) override {
    outcome_->losses.push_back(status_in(record));
    return true;
  }

  Sent send_span(std::span<const Trade> trades) override {
    require_that(!trades.empty() && trades.size() <= most_records_, "a batch has a wrong size");
    failures_ = failures_ < 3 && host_->stumbles(6) ? failures_ + 1 : 0;
    if (failures_ > 0) {
      ++outcome_->retries;
      return Sent::retry;
    }
    outcome_->sent.insert(outcome_->sent.end(), trades.begin(), trades.end());
    return Sent::done;
  }

 private:
  std::size_t most_records_;
  std::size_t failures_ = 0;
  const Host* host_;
  Outcome* outcome_;
};

}  // namespace tapeline::simulation::pipeline
