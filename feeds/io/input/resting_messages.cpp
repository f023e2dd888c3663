#include "feeds/io/input/resting_messages.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {

RestingMessages::RestingMessages(std::size_t shares_at, std::endian order) noexcept
    : shares_at_(shares_at), order_(order), seed_(unguessable()) {}

std::span<char> RestingMessages::put(std::uint64_t id, std::string_view message) {
  if (2 * size_ >= slots_.size()) {
    grow();
  }
  Slot& slot = slots_[probe(id)];
  size_ += slot.is_free() ? 1U : 0U;
  slot.id = id;
  slot.place = ++puts_;
  slot.size = static_cast<std::uint8_t>(message.copy(slot.bytes.data(), slot.bytes.size()));
  return {slot.bytes.data(), slot.size};
}

std::span<char> RestingMessages::replace(std::uint64_t id, std::uint64_t new_id) {
  Slot* const slot = slot_of(id);
  if (slot == nullptr) {
    return {};
  }
  const Slot old = *slot;
  vacate(*slot);
  return put(new_id, old.message());
}

void RestingMessages::erase(std::uint64_t id) noexcept {
  if (Slot* const slot = slot_of(id)) {
    vacate(*slot);
  }
}

void RestingMessages::reduce(std::uint64_t id, std::uint32_t shares) noexcept {
  Slot* const slot = slot_of(id);
  if (slot == nullptr) {
    return;
  }
  char* const field = &slot->bytes[shares_at_];
  if (const auto left = wire::load<std::uint32_t>(field, order_); left > shares) {
    wire::store(field, left - shares, order_);
  } else {
    vacate(*slot);
  }
}

void RestingMessages::clear() noexcept {
  slots_.clear();
  size_ = 0;
}

std::string_view RestingMessages::find(std::uint64_t id) const noexcept {
  return slots_.empty() ? std::string_view() : slots_[probe(id)].message();
}

void RestingMessages::append_to(std::vector<std::string>& messages) const {
  std::vector<std::pair<std::uint64_t, std::string_view>> queue;
  queue.reserve(size_);
  for (const Slot& slot : slots_) {
    if (!slot.is_free()) {
      queue.emplace_back(slot.place, slot.message());
    }
  }
  std::ranges::sort(queue, {}, [](const auto& order) { return order.first; });
  for (const auto& [place, message] : queue) {
    messages.emplace_back(message);
  }
}

std::size_t RestingMessages::probe(std::uint64_t id) const noexcept {
  std::size_t index = home_of(id);
  while (!slots_[index].is_free() && slots_[index].id != id) {
    index = (index + 1) & (slots_.size() - 1);
  }
  return index;
}

RestingMessages::Slot* RestingMessages::slot_of(std::uint64_t id) noexcept {
  Slot* const slot = slots_.empty() ? nullptr : &slots_[probe(id)];
  return slot == nullptr || slot->is_free() ? nullptr : slot;
}

// The orders that had probed past it move back, so that no tombstone is needed.
void RestingMessages::vacate(Slot& slot) noexcept {
  const std::size_t mask = slots_.size() - 1;
  auto hole = static_cast<std::size_t>(&slot - slots_.data());
  for (std::size_t next = (hole + 1) & mask; !slots_[next].is_free(); next = (next + 1) & mask) {
    if (((next - home_of(slots_[next].id)) & mask) >= ((next - hole) & mask)) {
      slots_[std::exchange(hole, next)] = slots_[next];
    }
  }
  slots_[hole].size = 0;
  --size_;
}

void RestingMessages::grow() {
  const std::size_t count = std::max<std::size_t>(2 * slots_.size(), 4);
  shift_ = static_cast<unsigned>(std::countl_zero(std::uint64_t{count})) + 1;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(count))) {
    if (!slot.is_free()) {
      slots_[probe(slot.id)] = slot;
    }
  }
}

}  // namespace tapeline::feeds
