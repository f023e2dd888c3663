#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tapeline::feeds {

namespace values {
class LocalClock;
}  // namespace values

/// A time zone. It is cheap to copy, and is never the host's.
class Zone {
 public:
  /// UTC.
  Zone() = default;
  /// An IANA name such as America/New_York, UTC, or an offset such as -05:00.
  [[nodiscard]] static std::optional<Zone> named(std::string_view name);

  [[nodiscard]] std::string name() const;
  /// The local date at these nanoseconds since 1970 UTC.
  [[nodiscard]] std::chrono::sys_days date_at(std::int64_t instant) const;
  /// Nanoseconds since 1970 UTC at which this local date began. It must be in the years 1678-2261.
  [[nodiscard]] std::int64_t midnight_of(std::chrono::sys_days date) const;

 private:
  friend class values::LocalClock;

  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace tapeline::feeds
