#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include <tapeline/feeds/detail/lines/stream_set.hpp>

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
  };

  explicit Receiver(std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10))
      : streams_({.transports = transports, .gap_wait = gap_wait}, *this) {}

  feeds::FeedInput& input(std::size_t number) {
    while (inputs_.size() <= number) {
      inputs_.push_back({.name = "input " + std::to_string(inputs_.size()),
                         .number = static_cast<std::uint32_t>(inputs_.size())});
    }
    return inputs_[number];
  }

  void receive(std::int64_t now, const feeds::Address& address, const std::string& datagram,
               std::size_t input_number = 0) {
    streams_.receive(address, datagram,
                     {.time = now, .input = &input(input_number), .offset = received_++}, now);
  }

  [[nodiscard]] feeds::StreamSet& streams() { return streams_; }
  [[nodiscard]] const feeds::StreamSet& streams() const { return streams_; }
  [[nodiscard]] const std::vector<Delivered>& delivered() const { return delivered_; }
  [[nodiscard]] std::vector<std::string> losses() const { return said(&feeds::Findings::losses); }
  [[nodiscard]] std::vector<std::string> notes() const { return said(&feeds::Findings::notes); }

 private:
  static constexpr std::array transports{&feeds::iex_transport, &feeds::pillar_transport,
                                         &feeds::mold_udp64};

  void on_open(std::size_t /*stream*/, const feeds::Transport& /*transport*/,
               feeds::FeedInput& /*input*/, const feeds::Address& /*address*/) override {
    after_gap_.push_back(false);
  }

  void on_messages(std::size_t stream, const feeds::Delivery& delivery, std::int64_t now) override {
    std::uint64_t sequence = delivery.sequence;
    for (const std::string_view message : delivery.messages) {
      delivered_.push_back({stream, sequence++, std::string(message), delivery.arrival.offset, now,
                            after_gap_.at(stream)});
      after_gap_.at(stream) = false;
    }
  }

  void on_gap(std::size_t stream) override { after_gap_.at(stream) = true; }

  [[nodiscard]] std::vector<std::string> said(std::vector<std::string> (feeds::Findings::*list)()
                                                  const) const {
    std::vector<std::string> all;
    for (const feeds::FeedInput& one : inputs_) {
      const std::vector<std::string> own = (one.findings.*list)();
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  std::deque<feeds::FeedInput> inputs_;
  std::uint64_t received_ = 0;
  std::vector<Delivered> delivered_;
  std::vector<bool> after_gap_;  // By stream.
  feeds::StreamSet streams_;
};

}  // namespace tapeline::test
