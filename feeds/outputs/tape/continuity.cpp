#include "feeds/outputs/tape/continuity.hpp"

#include <string>

#include <fmt/core.h>

namespace tapeline::feeds::tape {
namespace {

constexpr std::string_view remedy =
    "Copy the file again, or pass <<allow-loss>> to accept the rest.";

std::string count_of_trades(std::uint64_t count) {
  return fmt::format("{} trade{}", count, count == 1 ? "" : "s");
}

}  // namespace

void Continuity::before_block(const BlockHeader& header, std::uint64_t offset) {
  if (header.blocks_before > 0) {
    return;
  }
  if (blocks_ > 0 && !break_) {
    report_no_end(offset);
  }
  recordings_->begin();
}

void Continuity::sound_block(const BlockHeader& header, std::uint64_t offset) {
  if (break_) {
    report_damage(header, offset);
    break_.reset();
  } else if (header.blocks_before > 0 && !expects(header)) {
    report_misplaced(header, offset);
  }
  blocks_ = header.is_end ? 0 : header.blocks_before + 1;
  trades_ = header.is_end ? 0 : header.trades_before + header.trades;
}

void Continuity::no_block(std::uint64_t offset, bool cut) noexcept {
  if (!break_) {
    break_ = {offset, cut};
  }
}

void Continuity::end(std::uint64_t offset) {
  if (break_ && break_->cut) {
    recordings_->current().cut.cut_off(break_->offset, "block");
  } else if (break_) {
    findings_->loss(
        at_byte(break_->offset),
        fmt::format(
            "the tape is damaged, and no sound block follows, so its last {} bytes are lost. {}",
            offset - break_->offset, remedy));
  } else if (blocks_ > 0 || offset == 0) {
    report_no_end(offset);
  }
}

void Continuity::report_damage(const BlockHeader& header, std::uint64_t offset) {
  const bool continues = header.blocks_before > blocks_ && header.trades_before >= trades_;
  findings_->loss(
      at_byte(break_->offset),
      fmt::format(
          "the tape is damaged, and is lost up to the next sound block, at byte {}{}. {}", offset,
          continues ? fmt::format(" ({})", count_of_trades(header.trades_before - trades_)) : "",
          remedy));
}

void Continuity::report_misplaced(const BlockHeader& header, std::uint64_t offset) {
  if (header.blocks_before > blocks_ && header.trades_before >= trades_) {
    findings_->loss(at_byte(offset),
                    fmt::format("blocks are missing before this one ({}). {}",
                                count_of_trades(header.trades_before - trades_), remedy));
  } else {
    findings_->loss(at_byte(offset),
                    fmt::format("this block does not follow the one before it, so trades may be "
                                "missing, repeated or out of order. {}",
                                remedy));
  }
}

void Continuity::report_no_end(std::uint64_t offset) {
  recordings_->current().cut.loss(
      at_byte(offset),
      "the tape stops with no end marker, so later trades may be missing. Its recorder was killed "
      "or is still running, or the file is cut off. Pass <<allow-loss>> to accept what it has.");
}

}  // namespace tapeline::feeds::tape
