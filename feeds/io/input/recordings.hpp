#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/status.hpp>
#include <tapeline/feeds/stream_report.hpp>

#include "feeds/io/input/findings.hpp"
#include "feeds/io/input/position_name.hpp"

namespace tapeline::feeds {

/// What one file, or one run of a publisher, answers for.
struct RecordedRun {
  /// Of one session of one feed.
  struct Span {
    std::string feed;  ///< Its address.
    PositionName name;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::int64_t began = 0;  ///< These two are on its handler's clock.
    std::int64_t reached = 0;
    bool is_down = false;
  };
  struct Loss {
    std::string feed;
    Gap gap{};
    std::int64_t time = 0;
  };

  std::vector<Span> spans{};
  std::vector<Loss> gaps{};
  /// It is read as it is published, so its spans go on until it ends.
  bool is_live = false;
  /// The loss that its missing end is, unless another recording carries it on.
  Findings cut{};
  /// Some of its blocks were stepped over, with the positions in them.
  bool is_skimmed = false;
  // Of a live one, on its handler's clock: when it was last known to live, if it has ended, and
  // when its last record was received, if it has any.
  std::int64_t ended_at = 0;
  std::int64_t delivered_at = 0;
  bool has_records = false;

  /// For a live one, whose end may be seen long after it came.
  void end(std::int64_t alive_at = 1) noexcept;
  [[nodiscard]] bool is_cut() const { return !cut.losses().empty(); }
};

/// Those that one input has held, in their order.
class Recordings {
 public:
  void begin(bool is_live = false) { all_.push_back({.is_live = is_live}); }
  [[nodiscard]] RecordedRun& current() { return all_.empty() ? all_.emplace_back() : all_.back(); }
  /// For each status of the current one.
  void add(const Status& status, const NameTable& names);

  [[nodiscard]] std::vector<RecordedRun>& all() noexcept { return all_; }
  [[nodiscard]] const std::vector<RecordedRun>& all() const noexcept { return all_; }

 private:
  std::vector<RecordedRun> all_;
};

}  // namespace tapeline::feeds
