#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

namespace tapeline::feeds {

/// Stops a run in which one input's times have a zone and another's have none, since their order
/// would be a guess.
///
/// Threads: any, since a pipe may show its first rows when the run is under way.
class ZoneCheck {
 public:
  struct Unzoned {
    std::string input;
    std::uint64_t line = 0;
    std::string column;
  };

  /// Each throws ContentError once there are inputs of both sorts.
  void add_zoned(const std::string& input);
  void add_unzoned(Unzoned times);

 private:
  void require_one_sort() const;

  std::mutex mutex_;
  std::optional<std::string> zoned_;
  std::optional<Unzoned> unzoned_;
};

}  // namespace tapeline::feeds
