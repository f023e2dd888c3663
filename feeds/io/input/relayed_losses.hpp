#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <tapeline/core/status.hpp>
#include <tapeline/feeds/diagnostic.hpp>
#include <tapeline/feeds/stream_report.hpp>

namespace tapeline::feeds {

/// The losses that a tape, shm:// or nats:// brought with it from an earlier run.
class RelayedLosses {
 public:
  /// `subject` is the feed's address, or whatever else dropped the trades.
  void add(const Status& loss, std::string_view subject, bool is_drop);

  /// Other inputs have all that this one lacks of the feed.
  void make_good(std::string_view feed);

  /// By subject. Only the gaps and the late join are filled in.
  [[nodiscard]] const std::map<std::string, StreamReport, std::less<>>& streams() const noexcept {
    return streams_;
  }
  /// Empty if nothing is missing. A late join alone is no loss.
  [[nodiscard]] std::optional<Diagnostic> loss() const;

 private:
  std::map<std::string, StreamReport, std::less<>> streams_;
  std::uint64_t dropped_ = 0;
};

}  // namespace tapeline::feeds
