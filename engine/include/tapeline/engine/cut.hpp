#pragma once

#include <cstdint>

#include <tapeline/engine/job_settings.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/report.hpp>

namespace tapeline::engine {

/// What becomes of the sequence numbers of the messages that a cut leaves out.
enum class Numbering : std::uint8_t {
  kept,        ///< Blank messages take them, so each trade has the `seq` that it had.
  renumbered,  ///< Later messages take them, which makes the smallest file.
};

struct Cut {
  std::uint64_t trades = 0;
  std::uint64_t packets = 0;
  Report report;  ///< It has only notes and losses, which are about the whole of the inputs.
};

/// Writes the job's one output: a capture that decodes to the trades which its `from`, `to` and
/// `symbols` select from its inputs. Those must be capture files. Throws as Job::run.
[[nodiscard]] Cut cut_captures(JobSettings job, Numbering numbering, Progress& progress);

}  // namespace tapeline::engine
