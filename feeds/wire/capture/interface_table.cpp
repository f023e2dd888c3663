#include <mutex>
#include <utility>

#include "feeds/wire/capture/packet_rows.hpp"

namespace tapeline::feeds {

struct InterfaceTable::State {
  std::mutex mutex;
  std::vector<Entry> entries;
};

InterfaceTable::InterfaceTable() : state_(std::make_unique<State>()) {}

InterfaceTable::~InterfaceTable() = default;

std::uint32_t InterfaceTable::add(Entry entry) {
  const std::scoped_lock lock(state_->mutex);
  state_->entries.push_back(std::move(entry));
  return static_cast<std::uint32_t>(state_->entries.size() - 1);
}

InterfaceTable::Entry InterfaceTable::at(std::uint32_t number) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->entries.at(number);
}

}  // namespace tapeline::feeds
