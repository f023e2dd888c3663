#pragma once

// A running job's counters, as `top` and --metrics see them.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tapeline::engine {

struct Sample {
  std::string kind;  ///< "input", "operator" or "thread".
  std::string subject;
  std::string name;
  std::int64_t value = 0;
};

struct Snapshot {
  std::string job;
  std::int64_t process = 0;
  std::chrono::nanoseconds uptime{};
  std::vector<Sample> samples{};
};

/// Those of this user's jobs that can be watched, or that could when they were killed.
[[nodiscard]] std::vector<std::string> watchable_jobs();
/// At most a tenth of a second old. Empty if no such job is running. Throws feeds::FeedError.
[[nodiscard]] std::optional<Snapshot> read_snapshot(const std::string& job);

}  // namespace tapeline::engine
