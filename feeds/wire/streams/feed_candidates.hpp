#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

/// The feeds that a stream could be, readable or not: those that define every message seen so far.
class FeedCandidates {
 public:
  /// With `named`, no other protocol counts as readable.
  FeedCandidates(const Transport& transport, const Protocol* named);

  /// Rules out the feeds that do not define the message. If none does, it rules out nothing and
  /// returns false.
  bool narrow(std::string_view message);

  [[nodiscard]] bool is_one() const noexcept;
  [[nodiscard]] bool has_readable() const noexcept { return (left_ & readable_) != 0; }
  [[nodiscard]] bool has(const Protocol* protocol) const noexcept;
  /// Null unless exactly one of them is readable.
  [[nodiscard]] const Protocol* only_readable() const noexcept;
  /// Whether a readable one would take the message for a trade.
  [[nodiscard]] bool would_print(std::string_view message) const;

  /// Joined by "or".
  [[nodiscard]] std::string names() const;
  /// A sentence that says how to get the trades of the first.
  [[nodiscard]] std::string advice() const;

 private:
  /// A bit for each of the catalogue's protocols, and then for each of its look-alikes.
  using Set = std::uint32_t;

  Set left_;
  Set readable_;
};

}  // namespace tapeline::feeds
