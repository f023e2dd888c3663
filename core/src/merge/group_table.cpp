#include <bit>
#include <functional>

#include <tapeline/core/detail/merge/group_table.hpp>

namespace tapeline::detail {

GroupTable::GroupTable(std::size_t capacity, std::pmr::memory_resource* memory)
    : capacity_(capacity),
      buckets_(std::bit_ceil(2 * capacity), full, memory),
      name_ends_(1, 0, memory),
      names_(memory) {
  name_ends_.reserve(capacity + 1);
  names_.reserve(32 * capacity);
}

std::uint32_t GroupTable::find_or_add(std::string_view name) {
  const std::size_t mask = buckets_.size() - 1;
  std::size_t bucket = std::hash<std::string_view>{}(name)&mask;
  for (; buckets_[bucket] != full; bucket = (bucket + 1) & mask) {
    const std::uint32_t group = buckets_[bucket];
    const std::size_t begin = name_ends_[group];
    if (std::string_view(names_.data() + begin, name_ends_[group + 1] - begin) == name) {
      return group;
    }
  }
  const std::size_t group = name_ends_.size() - 1;
  if (group == capacity_) {
    return full;
  }
  names_.insert(names_.end(), name.begin(), name.end());
  name_ends_.push_back(names_.size());
  return buckets_[bucket] = static_cast<std::uint32_t>(group);
}

}  // namespace tapeline::detail
