#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include <boost/lockfree/spsc_queue.hpp>

#include "feeds/outputs/nats/assembler.hpp"

namespace tapeline::feeds::nats {

/// A reader's own thread. It follows the stream through any failover, and queues what it finds.
///
/// Threads: one other may use `events`, which neither blocks nor allocates.
class Fetcher {
 public:
  /// Connects, and checks the position against the stream. Throws FeedError.
  Fetcher(ReaderOptions options, std::int64_t Trade::* key, tape::Naming naming);

  void start();

  /// Where it begins, now that `start=now` has a number.
  [[nodiscard]] const Position& first_position() const noexcept { return options_.position; }
  /// As it was found at first.
  [[nodiscard]] const std::optional<StreamFacts>& stream() const noexcept { return first_found_; }
  /// After End::failure.
  [[nodiscard]] std::exception_ptr failure() const noexcept { return failure_; }
  /// The cause of the latest outage, in the broker's words if it gave any. It takes a lock.
  [[nodiscard]] std::string last_outage() const;

  boost::lockfree::spsc_queue<Event> events{std::size_t{1} << 17U};

 private:
  void check_start();
  void check_position(const StreamFacts& stream);
  void run(const std::stop_token& stop) noexcept;
  void fetch();
  [[nodiscard]] bool follow();
  [[nodiscard]] bool may_have_lost();
  [[nodiscard]] bool holds_all_from(std::uint64_t sequence);
  [[nodiscard]] bool was_replaced(const StreamFacts& stream);
  void look_for_end();
  [[nodiscard]] bool is_worth_waiting_for(Clock::duration silence) const noexcept;
  void judge_lull();
  void hand_over(const std::stop_token& stop);

  ReaderOptions options_;
  std::unique_ptr<Broker> broker_;
  std::optional<StreamFacts> first_found_;
  std::optional<Assembler> assembler_;
  std::vector<Event> found_;
  std::exception_ptr failure_;
  mutable std::mutex outage_mutex_;
  std::string outage_;

  std::string stream_name_;
  std::optional<std::int64_t> made_at_;
  std::uint64_t last_sequence_ = 0;
  std::string last_ending_;
  bool is_following_ = false;
  bool has_contact_ = true;
  bool has_ended_ = false;
  bool has_successors_ = true;
  bool was_interrupted_ = false;  // By an outage, since the last message.
  Clock::time_point heard_at_;
  Clock::time_point recovered_at_;
  std::optional<Lull> lull_;

  std::jthread thread_;  // Last, since it uses the rest.
};

}  // namespace tapeline::feeds::nats
