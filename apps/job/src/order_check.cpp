#include "order_check.hpp"

#include <atomic>
#include <vector>

namespace tapeline::job {

void check_order(const Plan& plan, const Inputs& inputs, const Pipeline& pipeline,
                 std::span<std::optional<feeds::SortPlan>> plans, feeds::SortSpace& space,
                 feeds::Workers& workers, Progress& progress) {
  std::vector<std::uint32_t> files;
  std::uint64_t total = 0;
  for (std::uint32_t input = 0; input < plans.size(); ++input) {
    if (!plans[input] && inputs.file_size(input)) {
      files.push_back(input);
      total += *inputs.file_size(input);
    }
  }
  std::atomic<std::uint64_t> bytes_read{0};
  const Progress::Stage stage(progress, [&] {
    return Progress::Reading{"checking", bytes_read.load(std::memory_order_relaxed), total};
  });
  workers.for_each(files.size(), [&](std::size_t file) {
    const std::uint32_t input = files[file];
    OpenInput copy(plan, input, bytes_read);
    if (plan.rejects) {
      copy.table.send_bad_rows_to([](auto&&...) {});  // The merge itself will meet them.
    }
    plans[input] = pipeline.fits_window(copy.table, input, space) ? feeds::SortPlan::narrow_window
                                                                  : feeds::SortPlan::whole;
  });
}

}  // namespace tapeline::job
