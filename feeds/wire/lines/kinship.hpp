#pragma once

// Which lines carry the same stream. Only numbers, contents and addresses are evidence, and no
// single equal message ever is: it must be in the same session, and as a rule bear the same number.

#include <cstddef>
#include <span>
#include <vector>

#include "feeds/wire/lines/fingerprints.hpp"
#include "feeds/wire/lines/line.hpp"

namespace tapeline::feeds {

/// The lines of a stream, or one line that has none yet, and the messages seen on them.
struct Party {
  std::vector<Line*> lines{};
  Stream* stream = nullptr;
  std::vector<Sighting> sightings{};

  /// Messages with no numbers are compared by their content alone.
  void see(const Frame& frame);
  /// After the last has been added.
  void sort_sightings();
};

struct Kinship {
  /// Parties by their index. No family has two streams, and one that has a stream starts with it.
  std::vector<std::vector<std::size_t>> families;
  /// Whether more packets might yet join a family that has no stream to another.
  bool open = false;
};

/// How little evidence will do, since no more can be had.
enum class Evidence : std::uint8_t {
  distinctive,  ///< An equal message that no other channel would send.
  adjoining,    ///< Or, in one session, numbers that fit together or messages under false ones.
  alike,        ///< Or any equal messages, if none differs.
};

/// `bystanders` are parked lines, which may turn out to be kin.
[[nodiscard]] Kinship find_kin(std::span<const Party> parties, std::span<Line* const> bystanders,
                               Evidence evidence);

/// Whether they have sent the same messages under the same numbers.
[[nodiscard]] bool are_twins(const Party& a, const Party& b);
/// Whether their messages or their options show that they are two channels.
[[nodiscard]] bool disagree(const Party& a, const Party& b);

/// Whether any of `later` may belong to a stream that the next day's has replaced: it goes on with
/// that session's numbers, or the user has paired them.
[[nodiscard]] bool may_revive(std::span<Line* const> retired, std::span<Line* const> later);

/// Whether the first packet of `later` shows by itself that it is the next file of `earlier`.
[[nodiscard]] bool goes_straight_on(const Line& earlier, const Line& later);

}  // namespace tapeline::feeds
