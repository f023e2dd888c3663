#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <boost/circular_buffer.hpp>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/protocol.hpp"
#include "feeds/wire/lines/epochs.hpp"

namespace tapeline::feeds {

[[nodiscard]] std::uint64_t fingerprint_of_any_size(std::string_view message) noexcept;

[[nodiscard, gnu::always_inline]] inline std::uint64_t fingerprint(
    std::string_view message) noexcept {
  constexpr std::size_t stripe = 16;
  const std::size_t last = message.size() - stripe;
  if (last > 2 * stripe) [[unlikely]] {
    return fingerprint_of_any_size(message);
  }
  // Three stripes that overlap cover the usual lengths, which follow no pattern that a branch could
  // learn. Each is mixed with constants of its own, so that their order counts.
  const auto mixed = [&](std::size_t offset, std::uint64_t first, std::uint64_t second) {
    const __uint128_t product =
        __uint128_t{wire::little<std::uint64_t>(message.data() + offset) ^ first} *
        (wire::little<std::uint64_t>(message.data() + offset + 8) ^ second);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  };
  return message.size() + mixed(0, 0x9e37'79b9'7f4a'7c15U, 0xf39c'c060'5ced'c834U) +
         mixed(last / 2, 0x1082'276b'f3a2'7251U, 0xf86c'6a11'd0c1'8e95U) +
         mixed(last, 0xb7e1'5162'8aed'2a6aU, 0xbf71'5880'9cf4'f3c7U);
}

[[nodiscard]] std::uint64_t fingerprint(const Frame::Session& session) noexcept;

/// A message as it can be compared between addresses, whose epochs are not the same.
struct Sighting {
  std::uint64_t session = 0;
  std::uint64_t sequence = 0;
  std::uint64_t print = 0;
  bool distinctive = false;  ///< False also where that was not worked out.
};

void append_sightings(const Frame& frame, const Transport& transport,
                      std::vector<Sighting>& sightings);

/// What a stream has delivered, in fixed memory: every recent message, the first few of each epoch,
/// and landmarks that thin out evenly as the day goes on.
class Fingerprints {
 public:
  explicit Fingerprints(const Transport& transport);

  /// Positions must ascend from call to call.
  void add(const Frame::Session& session, Position first,
           std::span<const std::string_view> messages) {
    if (first != run_.position_at(run_.end)) [[unlikely]] {
      start_run(session, first);
    }
    std::uint64_t* const recent = recent_.data();
    std::uint64_t place = run_.end;
    for (const std::string_view message : messages) {
      recent[place++ % recent_count] = print_of(message);
    }
    run_.end = place;
    if (first.sequence + messages.size() > next_landmark_) [[unlikely]] {
      add_landmarks(first, messages);
    }
  }

  [[nodiscard, gnu::always_inline]] std::uint64_t print_of(
      std::string_view message) const noexcept {
    return fingerprint(transport_->essence_of(message));
  }
  [[nodiscard]] std::optional<std::uint64_t> find(Position position) const noexcept;
  /// Whether these very messages are recent ones since the last gap, from `first` on.
  [[nodiscard]] bool has_all(Position first,
                             std::span<const std::string_view> messages) const noexcept {
    const std::optional<std::uint64_t> start = place_in(run_, first, messages.size());
    if (!start) {
      return false;
    }
    std::uint64_t place = *start;
    std::uint64_t difference = 0;
    for (const std::string_view message : messages) {
      difference |= recent_[place++ % recent_count] ^ print_of(message);
    }
    return difference == 0;
  }
  /// Whether `holds` is true of the position of any remembered message that has these bytes.
  template <class Predicate>
  [[nodiscard]] bool any_with(std::string_view message, Predicate holds) const {
    const std::uint64_t print = print_of(message);
    const auto is_recent = [&](Position position, std::uint64_t its_print) {
      return its_print == print && holds(position);
    };
    const auto is_landmark = [&](const Landmark& one) {
      return one.sighting.print == print && holds(Position{one.epoch, one.sighting.sequence});
    };
    return any_recent(is_recent) || std::ranges::any_of(landmarks_, is_landmark);
  }
  void append_to(std::vector<Sighting>& sightings) const;

 private:
  static constexpr std::size_t recent_count = 4096;

  /// Messages with consecutive numbers. A place counts all the messages that came before.
  struct Run {
    [[nodiscard]] Position position_at(std::uint64_t place) const noexcept {
      return {first.epoch, first.sequence + (place - begin)};
    }

    Position first;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  struct Landmark {
    std::uint64_t epoch = 0;
    Sighting sighting;
    bool opens_epoch = false;
  };

  [[nodiscard]] std::uint64_t oldest() const noexcept {
    return run_.end - std::min<std::uint64_t>(run_.end, recent_count);
  }

  /// That of the first of `count` messages, if all are recent ones of the run.
  [[nodiscard]] std::optional<std::uint64_t> place_in(const Run& run, Position first,
                                                      std::size_t count) const noexcept {
    const std::uint64_t offset = first.sequence - run.first.sequence;
    const std::uint64_t place = run.begin + offset;
    const bool is_there = first.epoch == run.first.epoch && offset < run.end - run.begin &&
                          count <= run.end - place && run_.end - place <= recent_count;
    return is_there ? std::optional(place) : std::nullopt;
  }

  template <class Predicate>
  [[nodiscard]] bool any_recent(Predicate holds) const {
    const auto has_one = [&](const Run& run) {
      for (std::uint64_t place = std::max(run.begin, oldest()); place < run.end; ++place) {
        if (holds(run.position_at(place), recent_[place % recent_count])) {
          return true;
        }
      }
      return false;
    };
    return std::ranges::any_of(earlier_runs_, has_one) || has_one(run_);
  }

  void start_run(const Frame::Session& session, Position first);
  void add_landmarks(Position position, std::span<const std::string_view> messages);
  void add_landmark(Position position, std::string_view message);

  const Transport* transport_;
  std::vector<std::uint64_t> recent_;  // By the low bits of the place.
  Run run_;
  boost::circular_buffer<Run> earlier_runs_;
  std::vector<Landmark> landmarks_;  // By position.
  // A landmark's number has none of these bits, so any two streams keep the same ones.
  std::uint64_t landmark_mask_ = 0;
  std::uint64_t next_landmark_ = 0;  // No lower number of this run is one.
  std::uint64_t session_ = 0;
  std::size_t opening_left_ = 0;
};

}  // namespace tapeline::feeds
