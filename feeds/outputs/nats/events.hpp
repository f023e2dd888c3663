#pragma once

// What a reader's own thread tells the merge's, in the order in which it happened.

#include <cstdint>
#include <variant>

#include <tapeline/core/status.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/outputs/nats/options.hpp"

namespace tapeline::feeds::nats {

struct Missed {
  enum class Cause : std::uint8_t {
    dropped,  ///< By the sender.
    removed,  ///< From the stream, or damaged in it.
    // The rest are not of the run that is being read, and their count may not be known.
    rival,
    unfinished_run,
    failed_run,
    removed_runs,
    replaced_stream,
  };
  static constexpr std::size_t causes = 7;

  Cause cause = Cause::dropped;
  std::uint64_t trades = 0;
};

struct Promise {
  std::int64_t key = 0;
};

/// A message that was not needed.
enum class Skipped : std::uint8_t { duplicate, foreign };

/// What the merge should make of a lull.
enum class Lull : std::uint8_t {
  backlog,  ///< There is more to come, so no hold may run out.
  quiet,
  no_sender,
  no_broker,
};

enum class End : std::uint8_t { of_subject, of_run, timed_out, failure };

/// A Position comes before each batch, and after the last of a run.
using Event = std::variant<Trade, Status, Position, Missed, Promise, Skipped, Lull, End>;

}  // namespace tapeline::feeds::nats
