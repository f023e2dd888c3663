#pragma once

#include <cstdint>
#include <functional>

#include <tapeline/engine/job_settings.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/report.hpp>

namespace tapeline::engine {

/// Gives each trade's receive time, or else its own, in no promised order. A feed is a venue's
/// channel, and they are numbered from 0 as they come. Throws as Job::run() does.
[[nodiscard]] Report read_arrival_times(
    JobSettings job, Progress& progress,
    const std::function<void(std::int64_t time, std::uint32_t feed)>& take);

}  // namespace tapeline::engine
