#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/protocol.hpp"
#include "feeds/wire/lines/epochs.hpp"

namespace tapeline::feeds {

[[nodiscard]] std::uint64_t fingerprint(std::string_view message) noexcept;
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
           std::span<const std::string_view> messages);
  [[nodiscard]] std::optional<std::uint64_t> find(Position position) const noexcept;
  /// Whether these very messages are recent ones, from `first` on.
  [[nodiscard]] bool has_all(Position first,
                             std::span<const std::string_view> messages) const noexcept;
  /// Whether `holds` is true of the position of any remembered message that has these bytes.
  template <class Predicate>
  [[nodiscard]] bool any_with(std::string_view message, Predicate holds) const {
    const std::uint64_t print = fingerprint(message);
    const auto is_recent = [&](const Recent& one) {
      return one.print == print && holds(one.position);
    };
    const auto is_landmark = [&](const Landmark& one) {
      return one.sighting.print == print && holds(Position{one.epoch, one.sighting.sequence});
    };
    return std::ranges::any_of(recent_, is_recent) || std::ranges::any_of(landmarks_, is_landmark);
  }
  void append_to(std::vector<Sighting>& sightings) const;

 private:
  struct Recent {
    Position position;
    std::uint64_t print = 0;
  };
  struct Landmark {
    std::uint64_t epoch = 0;
    Sighting sighting;
    bool opens_epoch = false;
  };

  void add_landmark(Position position, std::string_view message, std::uint64_t print);

  const Transport* transport_;
  std::vector<Recent> recent_;       // Indexed by the low bits of the number.
  std::vector<Landmark> landmarks_;  // By position.
  // A landmark's number has none of these bits, so any two streams keep the same ones.
  std::uint64_t landmark_mask_ = 0;
  std::uint64_t epoch_ = 0;
  std::uint64_t session_ = 0;
  std::size_t opening_left_ = 0;
};

}  // namespace tapeline::feeds
