#include <algorithm>
#include <stdexcept>
#include <string>

#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>

namespace tapeline::detail {
namespace {

constexpr std::size_t most_entries = std::size_t{1} << 30U;

void require(bool holds, const std::string& message) {
  if (!holds) {
    throw std::invalid_argument("merge options: " + message);
  }
}

void require_count(const std::string& name, std::size_t count, std::size_t most) {
  require(count >= 1 && count <= most, name + " is " + std::to_string(count) +
                                           ", but must be from 1 to " + std::to_string(most));
}

}  // namespace

void validate(const MergeOptions& options, bool measurable_key, bool has_receive_time) {
  require_count("ports", options.ports, Rank::max_ports);
  require_count("capacity", options.capacity, most_entries);
  require_count("buffer", options.buffer, most_entries);
  require_count("groups", options.groups, most_entries);
  require(options.memory != nullptr, "memory is null; leave it out to use the default resource");

  const auto& windows = options.port_reorder;
  require(windows.empty() || windows.size() == options.ports,
          "port_reorder has " + std::to_string(windows.size()) + " windows for " +
              std::to_string(options.ports) + " ports; give one for each port");
  require(options.reorder >= 0 && std::ranges::all_of(windows, [](auto w) { return w >= 0; }),
          "a reorder window is negative; use 0 for none");
  require(measurable_key ||
              (options.reorder == 0 && std::ranges::all_of(windows, [](auto w) { return w == 0; })),
          "a reorder window needs an integer or std::chrono key");

  require(options.max_hold.value_or(nanoseconds(0)).count() >= 0,
          "max_hold is negative; leave it out for no hold");
  require(options.max_ahead.value_or(nanoseconds(0)).count() >= 0,
          "max_ahead is negative; leave it out for no limit");
  require(!options.late_target || (*options.late_target > 0 && *options.late_target < 1),
          "late_target is a share, and must be above 0 and below 1");
  require(!options.late_target || (options.max_hold && has_receive_time && measurable_key),
          "late_target makes the hold a learned one, so it needs max_hold as its cap, a key that "
          "is a time, and the receive time as the merger's last template argument");
  require(!options.max_ahead || (has_receive_time && measurable_key),
          "max_ahead compares each key with its receive time, so it needs a key that is a time "
          "and the receive time as the merger's last template argument");
}

}  // namespace tapeline::detail
