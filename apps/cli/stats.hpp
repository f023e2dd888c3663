#pragma once

#include <string>

#include <tapeline/job/merge_job.hpp>

namespace tapeline::cli {

/// The contents of the `--stats` file.
[[nodiscard]] std::string stats_json(const job::MergeSummary& summary);

}  // namespace tapeline::cli
