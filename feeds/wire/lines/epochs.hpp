#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

/// The place of a message in its stream. An epoch is one run of numbers: each reset or new session
/// begins another.
struct Position {
  std::uint64_t epoch = 0;
  std::uint64_t sequence = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in a defaulted comparison
  friend constexpr auto operator<=>(const Position&, const Position&) = default;
};

/// One run of a stream's numbers.
struct Epoch {
  static constexpr std::int64_t unsent = std::numeric_limits<std::int64_t>::min();

  std::uint64_t id = 0;
  Frame::Session session{};
  /// Each message from `first` up to `next` was delivered or reported as lost.
  std::uint64_t first = 1;
  std::uint64_t next = 1;
  /// The lowest packet that came in time.
  std::uint64_t lowest = 0;
  std::uint64_t lowest_end = 0;
  std::int64_t lowest_sent = unsent;
  /// The furthest packet.
  std::uint64_t end = 0;
  std::int64_t end_sent = unsent;
  std::int64_t opened = 0;
  std::int64_t heard = 0;
  bool joined_midway = false;  ///< Where it starts is not settled, and will be no gap.
  bool ended = false;          ///< Its sender has said so.
  bool reuses_name = false;    ///< An earlier session of its name has ended.
  bool resumes = false;        ///< It carries on an earlier epoch that was wrongly left.
};

/// How far one line has got.
struct LineProgress {
  std::uint64_t epoch = 0;  ///< 0 until it has been placed.
  std::uint64_t end = 0;
  std::int64_t sent = Epoch::unsent;
  /// On the clock of its arrivals: when it entered its epoch, and when it said that this had ended.
  std::int64_t start_time = 0;
  std::optional<std::int64_t> end_time{};
  bool contradicted = false;  ///< It disagreed with another line, and has not agreed since.
};

/// The latest epochs of a stream: those that are over, the one being delivered, and any that wait.
class Epochs {
 public:
  /// For packets from before the first epoch, which only a lagging line can show.
  static constexpr std::uint64_t before_all = 1;
  static constexpr std::size_t most_kept = 16;

  Epochs() { kept_.reserve(most_kept); }

  [[nodiscard]] bool empty() const noexcept { return kept_.empty(); }
  [[nodiscard]] Epoch& current() noexcept { return kept_[current_]; }
  [[nodiscard]] const Epoch& current() const noexcept { return kept_[current_]; }
  [[nodiscard]] const std::vector<Epoch>& all() const noexcept { return kept_; }
  /// The epoch must still be kept.
  [[nodiscard]] Epoch& at(std::uint64_t id) noexcept {
    return id == before_all ? before_ : kept_[id - kept_.front().id];
  }

  /// Each gives null if there is none.
  [[nodiscard]] const Epoch* find(std::uint64_t id) const noexcept;
  [[nodiscard]] const Epoch* latest_of(const Frame::Session& session) const noexcept;
  [[nodiscard]] const Epoch* next_in_session(const Epoch& epoch) const noexcept;
  [[nodiscard]] const Epoch* previous_in_session(const Epoch& epoch) const noexcept;

  /// Whether one more can be opened without forgetting the current one.
  [[nodiscard]] bool has_room() const noexcept { return kept_.size() < most_kept || current_ > 0; }
  Epoch& open(const Frame& frame, std::int64_t now);
  void advance() noexcept { ++current_; }
  void clear() noexcept;

 private:
  std::vector<Epoch> kept_;  // Their ids are consecutive.
  std::size_t current_ = 0;
  std::uint64_t last_id_ = before_all;
  Epoch before_{.id = before_all};
};

}  // namespace tapeline::feeds
