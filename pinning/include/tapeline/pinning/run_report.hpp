#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/pinning/options.hpp>

namespace tapeline {

struct ThreadReport {
  /// That of its merge, or else of its first node. The OS shows it after "tl-", cut to fit.
  std::string name;
  /// The one CPU that the OS said it may run on; empty if it could run on several.
  std::optional<unsigned> cpu;
  /// Its nodes, upstream first.
  std::vector<std::string> operators;
  Idle idle = Idle::backoff;
  /// It has a cold node and no merge, so it may wait long for a disk or the like.
  bool may_stall = false;
  /// It rises with each step, idle ones too, and is 0 once the thread has ended. Any thread may
  /// read it, to tell a thread that is stuck from one that has no work.
  std::shared_ptr<const Counter> pulse{};
};

struct ResizeReport {
  std::size_t old_width = 0;
  /// From when the region stopped taking records until its threads ran again.
  std::chrono::nanoseconds pause{};
  std::vector<std::string> notes{};
};

struct RunReport {
  /// Those that ran last, if a region was resized.
  std::vector<ThreadReport> threads;
  /// `in` is what the sources produced and `out` what the sinks took. A record that went to an
  /// error port counts as rejected and as nothing else. Each extra record that a copy or a
  /// broadcast makes counts as `in`. It balances unless an operator makes or combines records.
  Ledger ledger;
  /// Sentences for the user about where the run fell short, such as more threads than CPUs.
  std::vector<std::string> notes;
  /// RunOptions::stop ended a source that had not finished.
  bool stopped = false;
};

}  // namespace tapeline
