#include "feeds/venues/cboe/orders.hpp"

#include <algorithm>
#include <utility>

namespace tapeline::feeds::cboe {

Orders::Orders(std::pmr::memory_resource* memory)
    : memory_(memory),
      table_(memory),
      details_(memory == std::pmr::get_default_resource() ? &pages_ : memory),
      free_(memory) {}

void Orders::change(std::string_view bytes) {
  const Message message(bytes);
  const std::uint64_t id = message.order();
  if (message.action() == Action::reduce || message.action() == Action::execute) {
    const std::optional<CompactOrder> old = table_.reduce(id, message.shares());
    if (old && old->shares <= message.shares()) {
      release(old->price);
    }
    return;
  }
  if (message.action() == Action::modify) {
    if (const std::uint32_t place = table_.resize_order(id, message.shares()); place != nowhere) {
      details_[place].terms = Details::terms_of(message.price(), era_);
    }
  } else if (message.shares_left() > 0) {
    table_.resize_order(id, message.shares_left());
  } else if (const std::optional<CompactOrder> order = table_.take(id)) {
    release(order->price);
  }
}

void Orders::doubt_prices() noexcept {
  if (++era_ == 0) {
    std::ranges::for_each(
        details_, [](Details& details) { details.terms &= price_mask | Details::from_spin; });
    era_ = 1;
  }
}

void Orders::mark_as_spun() noexcept {
  std::ranges::for_each(details_, [](Details& details) { details.terms |= Details::from_spin; });
}

void Orders::clear() {
  table_ = OrderTable(memory_);
  details_ = std::pmr::vector<Details>(details_.get_allocator());
  free_ = std::pmr::vector<std::uint32_t>(memory_);
  free_count_ = 0;
}

// The vectors double their room, but memory is touched only as orders come.
void Orders::grow() {
  constexpr std::size_t step = 256;
  const std::size_t first_new = std::max<std::size_t>(details_.size(), 1);
  details_.resize(details_.size() + step);
  free_.resize(details_.size());
  for (std::size_t place = details_.size(); place-- > first_new;) {
    free_[free_count_++] = static_cast<std::uint32_t>(place);
  }
}

}  // namespace tapeline::feeds::cboe
