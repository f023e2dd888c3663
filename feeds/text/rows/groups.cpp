#include "feeds/text/rows/groups.hpp"

namespace tapeline::feeds {

std::pair<std::string_view, std::uint32_t> GroupTable::intern(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  return *numbers_.try_emplace(text, static_cast<std::uint32_t>(numbers_.size())).first;
}

std::uint32_t Grouper::group_of(const TextTable& input, std::span<const std::size_t> places) {
  // Joined as CSV, so that ("a,b", "c") and ("a", "b,c") stay apart.
  text_.clear();
  for (const std::size_t column : table_->columns()) {
    append_csv_field(text_, trimmed(input.value(places[column])));
  }
  const auto known = known_.find(text_);
  return (known != known_.end() ? known : known_.insert(table_->intern(text_)).first)->second;
}

}  // namespace tapeline::feeds
