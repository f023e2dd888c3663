#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "feeds/wire/lines/packet_queue.hpp"
#include "feeds/wire/lines/stream_set.hpp"

namespace tapeline::feeds {

/// Finds the line of each datagram, and keeps count of those that belong to none.
class LineTable {
 public:
  static constexpr std::size_t most_lines = 65'536;

  /// The line that an input is known to have at an address, or null.
  [[nodiscard]] Line* find(const FeedInput* input, const Address& destination) const;
  /// Whether a new line at this address might be an earlier file's, going on.
  [[nodiscard]] bool has_ended_line(const Address& address) const {
    const auto found = by_address_.find(address);
    return found != by_address_.end() && !found->second.ended.empty();
  }
  /// The datagram's line is what find() gave. If that is null it is set, unless the datagram is of
  /// no known feed or is not wanted. Then either sets its fault, or splits it into `frame`. Throws
  /// FeedError past `most_lines`.
  void classify(const Address& destination, LineDatagram& datagram, Frame& frame);
  /// The input has no more packets.
  void end_capture(const FeedInput& input);
  /// For a line that turned out to carry no feed.
  void disown(const Line& line);
  /// Adds the addresses that carried no known feed, or several channels, to their inputs' findings.
  void finish();

  [[nodiscard]] std::deque<Line>& lines() noexcept { return lines_; }
  [[nodiscard]] std::uint64_t skipped(const FeedInput& input) const noexcept;

 private:
  using Key = std::pair<const FeedInput*, Address>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const noexcept {
      return (key.second.low ^ key.second.high) + (std::size_t{key.second.port} << 32U) +
             (std::size_t{key.first->number} << 48U);
    }
  };
  /// The datagrams to an address that has not yet had a good one.
  struct Unknown {
    std::uint64_t packets = 0;
    Arrival first{};
    std::string_view fault{};  // Only if there is reason to think that they are of a feed.
    bool may_hold_trades = false;
    bool is_damaged = false;    // Below the transport.
    std::uint64_t foreign = 0;  // Those that were whole, and like no feed's.

    void add(const Unknown& one) noexcept {
      const std::uint64_t count = packets + 1;
      const std::uint64_t all_foreign = foreign + (one.may_hold_trades ? 0 : 1);
      *this = packets == 0 || (one.may_hold_trades && !may_hold_trades) ? one : *this;
      packets = count;
      foreign = all_foreign;
    }
    /// Damage among other traffic costs no trades.
    [[nodiscard]] bool is_a_loss() const noexcept {
      return may_hold_trades && (!is_damaged || 2 * foreign < packets);
    }
  };
  struct AtAddress {
    std::size_t open = 0;  // How many inputs have a line there, and have not ended.
    std::vector<Line*> ended{};
  };
  struct Skipped {
    FeedInput* input = nullptr;
    std::uint64_t unwanted = 0;
    std::uint64_t unknown = 0;
    std::map<Address, Unknown> addresses{};  // The first so many.
  };

  [[nodiscard]] static const Transport* recognise(const LineDatagram& datagram, Frame& frame,
                                                  Unknown& otherwise);
  void classify_new(const Address& destination, LineDatagram& datagram, Frame& frame);
  [[nodiscard]] Line* carry_on(Line fresh, const Frame& frame, std::int64_t now);
  Skipped& skipped_in(FeedInput& input);
  static void report(const Skipped& skipped);

  std::deque<Line> lines_;
  std::unordered_map<Key, Line*, KeyHash> by_key_;
  std::unordered_map<const FeedInput*, std::vector<Line*>> by_input_;  // Until it ends.
  std::map<Address, AtAddress> by_address_;
  std::unordered_map<const FeedInput*, Skipped> skipped_;
};

}  // namespace tapeline::feeds
