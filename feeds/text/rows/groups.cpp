#include "feeds/text/rows/groups.hpp"

#include <functional>
#include <utility>

namespace tapeline::feeds {

GroupTable::GroupTable(std::vector<std::size_t> columns)
    : columns_(std::move(columns)), newest_(&indexes_.emplace_back(std::size_t{64})) {}

std::uint32_t GroupTable::number_of(std::string_view text) {
  // Acquire pairs with the release in add(): whoever sees a new index also sees its slots.
  const Group* const known = find(*newest_.load(std::memory_order_acquire), text);
  return (known != nullptr ? *known : add(text)).number;
}

const GroupTable::Group* GroupTable::find(const Index& index, std::string_view text) noexcept {
  for (std::size_t slot = std::hash<std::string_view>{}(text);; ++slot) {
    // Acquire pairs with the release in insert(): whoever sees a group also sees its text.
    const Group* const group = index[slot & (index.size() - 1)].load(std::memory_order_acquire);
    if (group == nullptr || group->text == text) {
      return group;
    }
  }
}

void GroupTable::insert(Index& index, const Group& group) noexcept {
  const std::size_t mask = index.size() - 1;
  std::size_t slot = std::hash<std::string_view>{}(group.text);
  // Relaxed is enough, because only the thread that has the lock writes.
  while (index[slot & mask].load(std::memory_order_relaxed) != nullptr) {
    ++slot;
  }
  // Release pairs with the acquire in find().
  index[slot & mask].store(&group, std::memory_order_release);
}

const GroupTable::Group& GroupTable::add(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (const Group* const known = find(indexes_.back(), text)) {
    return *known;  // Another thread has just added it.
  }
  if (2 * groups_.size() == indexes_.back().size()) {
    Index& larger = indexes_.emplace_back(4 * groups_.size());
    for (const Group& group : groups_) {
      insert(larger, group);
    }
    // Release pairs with the acquire in number_of().
    newest_.store(&larger, std::memory_order_release);
  }
  groups_.push_back({std::string(text), static_cast<std::uint32_t>(groups_.size())});
  insert(indexes_.back(), groups_.back());
  return groups_.back();
}

std::uint32_t Grouper::group_of(const TextTable& input, std::span<const std::size_t> places) {
  // Joined as CSV, so that ("a,b", "c") and ("a", "b,c") stay apart.
  text_.clear();
  for (const std::size_t column : table_->columns()) {
    append_csv_field(text_, trimmed(input.value(places[column])));
  }
  return table_->number_of(text_);
}

}  // namespace tapeline::feeds
