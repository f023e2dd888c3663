#include "engine/plan/memory_check.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/feeds/errors.hpp>

namespace tapeline::engine {
namespace {

std::uint64_t machine_memory() {
  std::uint64_t bytes = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) *
                        static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  // A container may be allowed less than its host has.
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::uint64_t limit = 0; std::ifstream(path) >> limit) {
      bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

double in_gib(std::uint64_t bytes) { return static_cast<double>(bytes) / (1U << 30U); }

}  // namespace

void check_memory(const Plan& plan) {
  const JobSettings& job = plan.job;
  const bool grouped = plan.grouped();
  // A group has a watermark on an input only while the buffer has a row of both.
  const std::uint64_t watermarks =
      grouped ? std::min<std::uint64_t>(job.buffer, job.groups * plan.inputs.size()) : 0;
  const std::uint64_t rows =
      plan.order == Order::streaming ? (std::uint64_t{128} * job.buffer) + (64 * watermarks) : 0;
  const std::uint64_t groups = grouped ? std::uint64_t{130} * job.groups : 0;
  const std::uint64_t memory = machine_memory();
  if (rows + groups > memory) {
    throw UsageError(fmt::format(
        "<<buffer>> {}{} would take about {:.1f} GiB of memory, but this machine has {:.1f} GiB. "
        "Lower {}.",
        job.buffer, grouped ? fmt::format(" and <<groups>> {}", job.groups) : "",
        in_gib(rows + groups), in_gib(memory), rows > groups ? "<<buffer>>" : "<<groups>>"));
  }
}

}  // namespace tapeline::engine
