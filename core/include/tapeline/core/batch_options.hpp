#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace tapeline {

/// A batch is sent as soon as any of these is met, and at the end however small it is.
struct BatchOptions {
  std::optional<std::size_t> records{};
  std::optional<std::size_t> bytes{};
  /// Of its first record.
  std::optional<std::chrono::nanoseconds> age{};
  /// Since its last record.
  std::optional<std::chrono::nanoseconds> idle{};

  friend bool operator==(const BatchOptions&, const BatchOptions&) = default;
};

}  // namespace tapeline
