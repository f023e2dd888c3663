#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "feeds/wire/lines/stream_set.hpp"

namespace tapeline::test {

/// A real StreamSet, its inputs, and a record of all that it says.
class Receiver final : private feeds::StreamListener {
 public:
  struct Delivered {
    std::size_t stream = 0;
    std::uint64_t sequence = 0;
    std::string bytes;
    std::uint64_t offset = 0;  ///< How many datagrams came before its own.
    std::int64_t now = 0;
    bool after_gap = false;
    std::size_t sessions = 0;  ///< How many of its stream's had started, and how many had ended.
    std::size_t ends = 0;

    friend bool operator==(const Delivered&, const Delivered&) = default;
  };

  struct Options {
    std::int64_t gap_wait = 10'000'000;
    bool as_live = false;  ///< A line that lags is waited for no longer than a gap.
    std::size_t captures = 1;
    std::size_t batch = 0;  ///< If not 0, the streams take so many packets at a time.
  };

  Receiver() : Receiver(Options{}) {}
  explicit Receiver(const Options& options)
      : batch_(options.batch), streams_(options_for(options), *this) {
    if (batch_ > 0) {
      streams_.use_batches();
    }
  }

  feeds::FeedInput& input(std::size_t number) {
    while (inputs_.size() <= number) {
      inputs_.push_back({.name = "input " + std::to_string(inputs_.size()),
                         .number = static_cast<std::uint32_t>(inputs_.size())});
    }
    return inputs_[number];
  }

  void receive(std::int64_t now, const feeds::Address& address, const std::string& datagram,
               std::size_t input_number = 0) {
    streams_.receive(address, batch_ > 0 ? kept_.emplace_back(datagram) : datagram,
                     {.time = now, .input = &input(input_number), .offset = received_++}, now);
    if (batch_ > 0 && kept_.size() == batch_) {
      streams_.catch_up();
      kept_.clear();
    }
  }

  void receive_damaged(const feeds::Address& address, std::size_t input_number) {
    streams_.receive_damaged(address, "its checksum fails",
                             {.input = &input(input_number), .offset = received_++});
  }

  [[nodiscard]] feeds::StreamSet& streams() { return streams_; }
  [[nodiscard]] const feeds::StreamSet& streams() const { return streams_; }
  [[nodiscard]] const std::vector<Delivered>& delivered() const { return delivered_; }
  [[nodiscard]] std::size_t delivered_in_batches() const { return in_batches_; }
  [[nodiscard]] std::size_t ends_of(std::size_t stream) const { return states_.at(stream).ends; }
  [[nodiscard]] std::vector<std::string> losses() const { return said(&feeds::Findings::losses); }
  [[nodiscard]] std::vector<std::string> notes() const { return said(&feeds::Findings::notes); }

 private:
  struct StreamState {
    const feeds::Postponed* postponed = nullptr;
    bool after_gap = false;
    std::size_t sessions = 0;
    std::size_t ends = 0;
  };

  static feeds::StreamSet::Options options_for(const Options& ours) {
    feeds::StreamSet::Options options{.gap_wait = std::chrono::nanoseconds(ours.gap_wait),
                                      .captures = ours.captures};
    if (ours.as_live) {
      options.longest_lag.reset();
    }
    return options;
  }

  void on_session_start(std::size_t stream, const Frame::Session& /*name*/) override {
    ++states_.at(stream).sessions;
  }
  void on_session_end(std::size_t stream) override { ++states_.at(stream).ends; }

  void on_open(std::size_t /*stream*/, const feeds::Transport& /*transport*/,
               feeds::FeedInput& /*input*/, const feeds::Address& /*address*/,
               feeds::Postponed& postponed) override {
    states_.push_back({&postponed});
  }

  void on_messages(std::size_t stream, const feeds::Delivery& delivery, std::int64_t now) override {
    std::uint64_t sequence = delivery.sequence;
    StreamState& state = states_.at(stream);
    for (const std::string_view message : delivery.messages) {
      Delivered one{stream, sequence++,      std::string(message), delivery.arrival.offset,
                    now,    state.after_gap, state.sessions,       state.ends};
      if (state.postponed->is_on) {
        postponed_.emplace(state.postponed->turn, std::move(one));
      } else {
        delivered_.push_back(std::move(one));
      }
      state.after_gap = false;
    }
  }

  void on_caught_up(feeds::Turn /*failed_at*/) override {
    in_batches_ += postponed_.size();
    for (auto& [turn, one] : std::exchange(postponed_, {})) {
      delivered_.push_back(std::move(one));
    }
  }

  void on_gap(std::size_t stream) override { states_.at(stream).after_gap = true; }

  [[nodiscard]] std::vector<std::string> said(std::vector<Diagnostic> (feeds::Findings::*list)()
                                                  const) const {
    std::vector<std::string> all;
    for (const feeds::FeedInput& one : inputs_) {
      const std::vector<std::string> own = texts_of((one.findings.*list)());
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  std::deque<feeds::FeedInput> inputs_;
  std::size_t batch_;
  std::deque<std::string> kept_;
  std::multimap<feeds::Turn, Delivered> postponed_;
  std::size_t in_batches_ = 0;
  std::uint64_t received_ = 0;
  std::vector<Delivered> delivered_;
  std::vector<StreamState> states_;
  feeds::StreamSet streams_;
};

}  // namespace tapeline::test
