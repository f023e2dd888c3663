#include "engine/inputs/order_check.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <vector>

namespace tapeline::engine {

bool check_order(const Plan& plan, Pipeline& pipeline, const Inputs* own,
                 std::span<std::optional<feeds::SortPlan>> plans, feeds::SortSpace& space,
                 Progress& progress) {
  using feeds::SortPlan;
  std::vector<std::uint32_t> files;
  std::uint64_t total = 0;
  for (std::uint32_t port = 0; port < plans.size(); ++port) {
    if (const std::optional<std::uint64_t> size = plan.size_of(plan.ports[port]);
        size && !plans[port]) {
      files.push_back(port);
      total += *size;
    }
  }
  std::atomic<std::uint64_t> bytes_read{0};
  const Progress::Stage stage(progress, [&] {
    const std::uint64_t of_copies = bytes_read.load(std::memory_order_relaxed);
    return own != nullptr
               ? Progress::Reading{"reading", std::min(of_copies + own->bytes_read(), total), total}
               : Progress::Reading{"checking", of_copies, total};
  });
  std::atomic<bool> is_usable{true};
  space.workers().for_each(files.size(), [&](std::size_t file) {
    const std::uint32_t port = files[file];
    if (own == nullptr || !pipeline.can_spool(port)) {
      const PortCopy copy(plan, plan.ports[port], bytes_read);
      plans[port] =
          pipeline.fits_window(copy.inputs(), space) ? SortPlan::narrow_window : SortPlan::whole;
      return;
    }
    const Pipeline::Spooled spooled = pipeline.spool(port, space);
    if (spooled != Pipeline::Spooled::no_room) {
      plans[port] = spooled == Pipeline::Spooled::done ? SortPlan::narrow_window : SortPlan::whole;
    }
    if (spooled != Pipeline::Spooled::done) {
      is_usable.store(false, std::memory_order_relaxed);
    }
  });
  return is_usable.load(std::memory_order_relaxed);
}

std::vector<feeds::SortPlan> sort_plans_for(const Plan& plan,
                                            std::span<const std::optional<feeds::SortPlan>> known) {
  using feeds::SortPlan;
  std::vector<SortPlan> plans;
  for (std::size_t port = 0; plan.order == Order::exact && port < plan.ports.size(); ++port) {
    const SortPlan for_a_pipe = plan.job.sort ? SortPlan::whole : SortPlan::wide_window;
    plans.push_back(plan.can_read_twice(plan.ports[port])
                        ? known[port].value_or(SortPlan::narrow_window)
                        : for_a_pipe);
  }
  return plans;
}

feeds::SortSpace::Limits limits_of(const Plan& plan) {
  feeds::SortSpace::Limits limits{.memory = plan.job.memory, .inputs = plan.ports.size()};
  if (plan.job.temp_dir) {
    limits.directory = *plan.job.temp_dir;
  } else if (const char* const usual = std::getenv("TMPDIR"); usual != nullptr && *usual != '\0') {
    limits.directory = usual;
  }
  return limits;
}

}  // namespace tapeline::engine
