#pragma once

#include <cstdint>
#include <optional>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/outputs/tape/block_header.hpp"

namespace tapeline::feeds::tape {

/// Follows the blocks of tapes laid end to end, and reports each break in them as one loss.
class Continuity {
 public:
  /// The input must outlive it.
  explicit Continuity(FeedInput& input) noexcept
      : findings_(&input.findings), recordings_(&input.recordings) {}

  /// Whether this is the block that was due.
  [[nodiscard]] bool expects(const BlockHeader& header) const noexcept {
    return header.blocks_before == blocks_ && header.trades_before == trades_;
  }
  [[nodiscard]] bool is_inside_a_tape() const noexcept { return blocks_ > 0; }

  /// Before the statuses of a block are relayed.
  void before_block(const BlockHeader& header, std::uint64_t offset);
  void sound_block(const BlockHeader& header, std::uint64_t offset);
  /// No sound block begins here. With `cut`, one may have, but the input ends inside it.
  void no_block(std::uint64_t offset, bool cut) noexcept;
  /// `offset` is the size of the input.
  void end(std::uint64_t offset);

 private:
  struct Break {
    std::uint64_t offset = 0;
    bool cut = false;
  };

  void report_damage(const BlockHeader& header, std::uint64_t offset);
  void report_misplaced(const BlockHeader& header, std::uint64_t offset);
  void report_no_end(std::uint64_t offset);

  Findings* findings_;
  Recordings* recordings_;
  std::optional<Break> break_;
  // Of the tape that has not yet ended.
  std::uint64_t blocks_ = 0;
  std::uint64_t trades_ = 0;
};

}  // namespace tapeline::feeds::tape
