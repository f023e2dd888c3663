#include <tapeline/core/counters.hpp>

namespace tapeline {

Counter& CounterRegistry::counter(std::string_view owner, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = index_.find({owner, name}); found != index_.end()) {
    return *found->second;
  }
  Entry& entry = entries_.emplace_back();
  entry.owner = owner;
  entry.name = name;
  index_[{entry.owner, entry.name}] = &entry.counter;
  return entry.counter;
}

std::uint64_t CounterRegistry::value(std::string_view owner, std::string_view name) const noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find({owner, name});
  return found == index_.end() ? 0 : found->second->value();
}

std::uint64_t CounterRegistry::total(std::string_view name) const noexcept {
  const std::scoped_lock lock(mutex_);
  std::uint64_t sum = 0;
  for (const Entry& entry : entries_) {
    sum += entry.name == name ? entry.counter.value() : 0;
  }
  return sum;
}

Ledger CounterRegistry::ledger(std::string_view owner) const noexcept {
  return {.in = value(owner, "in"),
          .out = value(owner, "out"),
          .filtered = value(owner, "filtered"),
          .rejected = value(owner, "rejected"),
          .dropped = value(owner, "dropped")};
}

std::vector<CounterRegistry::Reading> CounterRegistry::read() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Reading> readings;
  readings.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    readings.push_back({entry.owner, entry.name, entry.counter.value()});
  }
  return readings;
}

}  // namespace tapeline
