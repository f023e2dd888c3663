#pragma once

// Most packets bring only a promise, and most promises pass no trade before the next one comes.
// A merge with a fixed hold does the same without them, whatever the hold.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <tapeline/core/merge_options.hpp>

#include "engine/surveys/recording.hpp"

namespace tapeline::feeds {

/// For a feed in which each stream is a port.
class PromiseFilter {
 public:
  /// Takes out the packets that cannot matter. It must be given every chunk, in order.
  void thin(DecodedChunk& chunk);

  /// After the last chunk: whether a merge with these options cannot tell that any are gone.
  [[nodiscard]] bool is_exact_for(const MergeOptions& options) const noexcept;

 private:
  static constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

  struct Stream {
    std::int64_t promised = lowest;
    std::size_t last_promise = none;  ///< The packet of this chunk that raised `promised`.
    std::size_t next_place = 0;       ///< The first of `places_` that it has not passed.
  };
  /// The keys that a packet's promise takes its stream from and to.
  struct Rise {
    std::size_t packet = 0;
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  void survey(const DecodedFeed::Decoded& packet, std::size_t index);
  void keep_last_promise(Stream& stream);
  [[nodiscard]] bool passes_a_trade(Stream& stream, const Rise& rise) const noexcept;
  void note_lead(std::int64_t time, std::int64_t received) noexcept;

  std::vector<Stream> streams_;
  std::int64_t highest_earlier_place_ = lowest;
  std::chrono::nanoseconds greatest_lead_ = std::chrono::nanoseconds::min();

  // These are of one chunk.
  std::vector<std::int64_t> places_;  // The keys at which its trades sort.
  std::vector<Rise> rises_;
  std::vector<std::uint8_t> is_kept_;  // By packet.
};

}  // namespace tapeline::feeds
