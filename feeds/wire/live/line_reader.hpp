#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "feeds/wire/live/datagram_receiver.hpp"
#include "feeds/wire/live/steadied_clock.hpp"

namespace tapeline::feeds {

/// Reads one or two lines, and gives their datagrams in about the order that they came. Behind a
/// backlog, a line that was read at its own pace could get a whole session ahead of the other.
///
/// Threads: one. It never waits or allocates.
class LineReader {
 public:
  /// A datagram is given without a look at the other line, if that was seen so little before it.
  static constexpr std::int64_t longest_lead = 250'000;

  /// The receivers must outlive it.
  explicit LineReader(std::span<const std::unique_ptr<DatagramReceiver>> receivers) noexcept
      : receivers_(receivers) {}

  /// Reads the line whose turn it is, and calls `give(line, datagram)` for each that may go.
  /// Returns how many went, or 1 if none did and some wait.
  template <typename Give>
  std::size_t take_turn(std::int64_t now, const Give& give) {
    turn_ = turn_ + 1 >= receivers_.size() ? 0 : turn_ + 1;
    if (lines_[turn_].waiting.empty()) {
      read(now);
    }
    std::size_t given = 0;
    for (std::size_t number = earliest(); may_go(number); number = earliest(), ++given) {
      give_first(number, give);
    }
    if (given == 0) {
      level_clocks();
    }
    return std::max<std::size_t>(given, lines_[earliest()].waiting.empty() ? 0 : 1);
  }

  /// Gives all that have been read and still wait.
  template <typename Give>
  void flush(const Give& give) {
    while (!lines_[earliest()].waiting.empty()) {
      give_first(earliest(), give);
    }
  }

  /// Every datagram that came before this has been given.
  [[nodiscard]] std::int64_t read_through(std::int64_t now) const noexcept {
    return std::min({now, lines_[0].read_through, lines_[receivers_.size() - 1].read_through});
  }

  /// Whether each line was empty when it was last read, and nothing waits.
  [[nodiscard]] bool is_drained() const noexcept {
    return lines_[0].is_dry() && lines_[1].is_dry();
  }

  /// The same, and each was last read at this time.
  [[nodiscard]] bool was_empty_at(std::int64_t now) const noexcept {
    return is_drained() && lines_[0].read_at == now && lines_[receivers_.size() - 1].read_at == now;
  }

  /// Starts the wait that has_caught_up() ends.
  void start_catching_up() noexcept {
    std::ranges::for_each(lines_, [](Line& line) { line.has_caught_up = false; });
    catches_up_from_ = reads_;
  }
  /// Whether each line has since been found empty.
  [[nodiscard]] bool has_caught_up() const noexcept {
    return lines_[0].has_caught_up && lines_[receivers_.size() - 1].has_caught_up;
  }

 private:
  struct Line {
    [[nodiscard]] bool is_dry() const noexcept { return was_drained && waiting.empty(); }

    std::span<const ReceivedDatagram> waiting{};
    bool was_drained = true;
    bool has_caught_up = false;
    std::uint64_t read_number = 0;
    std::int64_t read_at = 0;
    std::int64_t read_through = 0;
    SteadiedClock clock{};  // At the first that waits, or else as far as the line is known.
  };

  void read(std::int64_t now) {
    Line& line = lines_[turn_];
    const DatagramReceiver::Batch batch = receivers_[turn_]->receive(now);
    line.waiting = batch.datagrams;
    line.was_drained = batch.drained;
    line.read_number = ++reads_;
    line.read_at = now;
    if (line.is_dry()) {
      line.clock.read(now);
    }
    move_on(line);
  }

  template <typename Give>
  void give_first(std::size_t number, const Give& give) {
    Line& line = lines_[number];
    give(number, line.waiting.front());
    line.waiting = line.waiting.subspan(1);
    move_on(line);
  }

  void move_on(Line& line) const noexcept {
    if (!line.waiting.empty()) {
      line.clock.read(line.waiting.front().time);
      line.read_through = line.waiting.front().time - 1;
    } else if (line.was_drained) {
      line.read_through = line.read_at;
      line.has_caught_up = line.has_caught_up || line.read_number > catches_up_from_;
    }
  }

  /// Of the lines that have a datagram waiting, if any has.
  [[nodiscard]] std::size_t earliest() const noexcept {
    const auto& [a, b] = lines_;
    return a.waiting.empty() || (!b.waiting.empty() && b.clock.now() < a.clock.now()) ? 1 : 0;
  }

  [[nodiscard]] bool may_go(std::size_t number) const noexcept {
    const Line& line = lines_[number];
    const Line& other = lines_[1 - number];
    return !line.waiting.empty() &&
           (receivers_.size() == 1 || line.clock.now() <= other.clock.now() + longest_lead ||
            (other.is_dry() && other.read_number > line.read_number));
  }

  // Each line measures a step from its own packets, so their clocks would drift apart.
  void level_clocks() noexcept {
    auto& [a, b] = lines_;
    if (a.is_dry() && b.is_dry() && a.read_at == b.read_at) {
      a.clock = {};
      a.clock.read(a.read_at);
      b.clock = a.clock;
    }
  }

  std::span<const std::unique_ptr<DatagramReceiver>> receivers_;
  std::array<Line, 2> lines_{};
  std::size_t turn_ = 1;
  std::uint64_t reads_ = 0;
  std::uint64_t catches_up_from_ = 0;
};

}  // namespace tapeline::feeds
