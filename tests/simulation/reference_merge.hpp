#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "simulation/history.hpp"

namespace tapeline::simulation {

inline void require(bool holds, const char* rule, const Record& record) {
  if (!holds) {
    throw Violation(describe(record) + " " + rule);
  }
}

/// The merge rules written as plainly as possible, sharing no code with the engine. It sees every
/// item the moment it is pushed, keeps all that wait in sorted maps, and checks each poll: what
/// left was next, was allowed to leave and has the right flags, and nothing that had to leave
/// stayed.
class ReferenceMerge {
 public:
  ReferenceMerge(const Scenario& scenario, const History& history);

  /// Replays the history, and throws Violation at the first broken rule.
  void check();

  /// How many records left ahead of an open port, by a hold and by a full buffer.
  [[nodiscard]] std::size_t expired() const { return expired_; }
  [[nodiscard]] std::size_t forced() const { return forced_; }

 private:
  using Place = std::tuple<std::int64_t, std::uint32_t, std::uint32_t>;  // Key, port, number.

  struct Waiting {
    Record record;
    std::optional<nanoseconds> deadline;
    std::size_t first_poll;
  };
  struct Group {
    std::map<Place, Waiting> waiting;
    std::vector<std::int64_t> watermarks;
    Place frontier;
    std::vector<std::pair<Place, nanoseconds>> due;  // Those expired when this poll began.
  };
  struct Port {
    std::int64_t promised;
    nanoseconds backlog = nanoseconds::min();
    bool closed = false;
    std::vector<Place> places{};
  };

  void apply(const Pushed& pushed);
  void apply(const Closed& closed) { ports_[closed.port].closed = true; }
  void apply(const Declared& declared) { ports_[declared.port].backlog = declared.backlog; }
  void apply(const Polled& poll);

  void start_poll(nanoseconds now);
  [[nodiscard]] bool is_next(const Record& record) const;
  /// The two outputs are recorded apart, so their interleaving has to be worked out.
  [[nodiscard]] bool can_be_rejected_now(const Record& record) const;
  void leave(const Record& record, bool rejected, nanoseconds now);
  void check_nothing_must_leave(const Group& group, nanoseconds now) const;

  [[nodiscard]] bool before(const Place& a, const Place& b) const;
  /// The oldest backlog among the open ports that could still send something before `place`.
  [[nodiscard]] std::optional<nanoseconds> blockers_backlog(const Group& group, Place place) const;

  const Scenario* scenario_;
  const History* history_;
  std::vector<Record> emitted_;
  std::vector<Port> ports_;
  std::vector<Group> groups_;
  std::size_t next_emitted_ = 0;
  std::size_t next_rejected_ = 0;
  std::size_t polls_ = 0;
  std::size_t last_fresh_poll_ = 0;
  bool last_poll_had_room_ = true;
  std::size_t expired_ = 0;
  std::size_t forced_ = 0;
};

}  // namespace tapeline::simulation
