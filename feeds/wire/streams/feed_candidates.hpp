#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

/// The feeds that a stream could be, readable or not: those that define every message seen so far.
class FeedCandidates {
 public:
  /// With `named`, only it and its versions count as readable.
  FeedCandidates(const Transport& transport, const Protocol* named);

  /// Rules out the feeds that do not define the message. If none does, it rules out nothing and
  /// returns false.
  bool narrow(std::string_view message);
  /// For a message that all of them define, and only if all have Protocol::is_timely. It leaves
  /// only the protocol that was named, or else the only one by which the message is timely.
  void break_tie(std::string_view message, std::optional<std::int64_t> received);

  [[nodiscard]] bool is_one() const noexcept;
  [[nodiscard]] bool has_readable() const noexcept { return (left_ & readable_) != 0; }
  [[nodiscard]] bool has(const Protocol* protocol) const noexcept;
  /// The one that was named, or else the only one that is readable, or null.
  [[nodiscard]] const Protocol* presumed() const noexcept;
  /// Whether a readable one would take the message for a trade.
  [[nodiscard]] bool would_print(std::string_view message) const;

  /// Joined by "or".
  [[nodiscard]] std::string names() const;
  /// A sentence that says how to get the trades of the first, or of each that is a protocol.
  [[nodiscard]] std::string advice() const;

 private:
  /// A bit for each of the catalogue's protocols, and then for each of its look-alikes.
  using Set = std::uint32_t;

  Set left_;
  Set named_;
  Set readable_;
};

}  // namespace tapeline::feeds
