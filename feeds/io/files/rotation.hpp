#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>

#include "feeds/io/values/zone.hpp"

namespace tapeline::feeds {

struct RotationOptions {
  std::optional<std::chrono::nanoseconds> every{};
  std::optional<std::uint64_t> bytes{};
  bool by_day = false;
  Zone zone{};
  std::optional<std::chrono::sys_days> first_date{};  ///< As date= gives it.
  bool is_live = true;  ///< A replay has no clock but its records' times.
  /// Each rise asks for a new file. It may be null, and must outlive the rotation.
  const std::atomic<std::uint32_t>* requests = nullptr;
};

/// Decides when a recording needs its next file, and of which date that is. It reads no clock and
/// no file. Its date only moves forward, so a late record cannot bring an earlier day back.
class Rotation {
 public:
  /// Stronger causes come later.
  enum class Cause : std::uint8_t { none, limit, midnight, new_day };

  Rotation(RotationOptions options, std::int64_t now);

  /// Whether a record of this time could not share a file with the one before it.
  [[nodiscard]] bool is_cut_by(std::int64_t time) const noexcept { return time >= cut_; }
  /// Before records are added to a file of `size` bytes. `time` is the first one's, if believed.
  void before_records(std::optional<std::int64_t> time, std::uint64_t size);
  /// After any rotation that they have caused.
  void count_records() noexcept { has_records_ = true; }
  /// For a record whose only time is the host's, which may be far from `first_date`.
  [[nodiscard]] std::int64_t dated(std::int64_t now) const noexcept { return now - days_ahead_; }
  /// `now` is the host's clock.
  void pass_time(std::int64_t now);

  /// It stays until begin_file(), so a rotation that has failed is tried again.
  [[nodiscard]] Cause due() const noexcept { return due_; }
  void begin_file() noexcept;

  /// Of the next file to be opened. A replay's is the host's until it is_dated().
  [[nodiscard]] std::chrono::sys_days date() const noexcept { return date_; }
  [[nodiscard]] bool is_dated() const noexcept { return is_dated_; }
  [[nodiscard]] bool is_live() const noexcept { return options_.is_live; }

 private:
  static constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max();

  void follow(std::int64_t time);
  void set_date(std::chrono::sys_days date);
  void count_periods(std::int64_t time) noexcept;
  void ask(Cause cause) noexcept;

  RotationOptions options_;
  std::chrono::sys_days date_{};
  std::int64_t days_ahead_ = 0;  // Of the host's clock, in nanoseconds.
  std::int64_t day_end_ = no_end;
  std::int64_t period_end_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t cut_ = std::numeric_limits<std::int64_t>::min();
  std::uint32_t requests_seen_ = 0;
  Cause due_ = Cause::none;
  bool is_dated_;
  bool has_records_ = false;  // The current file does.
  bool has_had_times_ = false;
};

}  // namespace tapeline::feeds
