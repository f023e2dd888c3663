#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <tapeline/core/status.hpp>
#include <tapeline/feeds/stream_report.hpp>

#include "feeds/wire/lines/line_arbiter.hpp"

namespace tapeline::feeds {

/// One sequenced channel, from a capture or from sockets: its lines behind their arbiter, and the
/// account of what none of them had. A capture's Stream adds where in which file that was, and a
/// LiveStream adds the clock, recovery and the feed's health. Nothing here formats a message.
class Channel : protected ArbiterListener {
 public:
  /// The first message of its first session, or 0 if that is 1 or there is none.
  [[nodiscard]] std::uint64_t late_join() const noexcept {
    return arbiter_ && arbiter_->counts().messages > 0 ? late_join_ : 0;
  }

 protected:
  /// So many gaps are listed. With `is_live`, the memory for them is taken now.
  Channel(std::size_t most_gaps, bool is_live);

  /// Starts, or starts afresh if the transport had been mistaken.
  void open(const Transport& transport, const LineArbiter::Options& options);

  /// A gap or a late join, with no time yet. `revealed_by` is null for a late join.
  virtual void on_loss(const Status& loss, const Arrival* revealed_by) = 0;

  /// Recordings answer for this session's messages up to `last`. So those are never missing, and
  /// any later ones before a late join are. With no number, that holds no longer.
  void resume_after(std::optional<std::uint64_t> last) noexcept { resumed_after_ = last; }
  [[nodiscard]] std::optional<std::uint64_t> resumed_after() const noexcept {
    return resumed_after_;
  }
  /// Messages were missed that the recordings have.
  virtual void on_recorded_gap() {}

  [[nodiscard]] std::uint64_t missing() const noexcept { return missing_; }
  [[nodiscard]] std::uint64_t gap_count() const noexcept { return gap_count_; }
  [[nodiscard]] const std::vector<Gap>& gaps() const noexcept { return gaps_; }
  /// The packets that revealed the first few of them.
  [[nodiscard]] std::span<const Arrival> first_revealers() const noexcept {
    return std::span(revealers_).first(std::min<std::uint64_t>(gap_count_, revealers_.size()));
  }

  /// Adds what the arbiter counted for one of its lines.
  void add_counts(std::size_t line, LineReport& report) const noexcept;
  [[nodiscard]] StreamReport report_of(std::vector<LineReport> lines) const;

  // NOLINTNEXTLINE(*-non-private-member-*, *-identifier-naming): both kinds of stream drive it
  std::optional<LineArbiter> arbiter_;

 private:
  void on_late_join(std::uint64_t first) final;
  void on_gap(std::uint64_t epoch, const Gap& whole, const Arrival& revealed_by) final;

  std::size_t most_gaps_;
  std::vector<Gap> gaps_;
  std::array<Arrival, 3> revealers_{};
  std::uint64_t gap_count_ = 0;
  Position after_last_gap_;
  std::uint64_t late_join_ = 0;
  std::uint64_t missing_ = 0;
  std::optional<std::uint64_t> resumed_after_;
};

}  // namespace tapeline::feeds
