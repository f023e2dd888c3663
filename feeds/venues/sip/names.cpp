#include "feeds/venues/sip/names.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <tapeline/core/names.hpp>

#include "feeds/venues/sip/layout.hpp"

namespace tapeline::feeds::sip {
namespace {

Names::Key key_of_listing(const Names::Listing& listing) noexcept {
  // A capital letter never has the top bit, so a facility is not taken for a participant.
  const auto venue = listing.participant == finra_participant
                         ? static_cast<std::uint8_t>(listing.facility) | 0x80U
                         : static_cast<std::uint8_t>(listing.participant);
  const std::string_view symbol = listing.symbol;
  if (symbol.size() == short_symbol_width) {
    return {wire::big<std::uint32_t>(symbol, 0) * std::uint64_t{256} +
                wire::big<std::uint8_t>(symbol, 4),
            venue};
  }
  return {wire::big<std::uint64_t>(symbol, 0), (wire::big<std::uint32_t>(symbol, 7) << 8U) | venue};
}

}  // namespace

std::size_t Names::Table::home_of(Key key) const noexcept {
  constexpr std::uint64_t odd = 0x9e37'79b9'7f4a'7c15;
  const std::uint64_t mixed = ((key.head ^ (key.head >> 32U)) * odd) + key.tail;
  return (((mixed ^ (mixed >> 29U)) * odd) >> 32U) & (slots_.size() - 1);
}

Names::Table::Slot& Names::Table::slot_of(Key key) noexcept {
  for (std::size_t place = home_of(key);; place = (place + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[place];
    if ((slot.head == key.head && slot.tail == key.tail) || slot.tail == 0) {
      return slot;
    }
  }
}

void Names::Table::add(Key key, std::uint32_t value) {
  if (2 * ++size_ > slots_.size()) {
    std::pmr::vector<Slot> old(2 * slots_.size(), slots_.get_allocator());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.tail != 0) {
        slot_of({slot.head, slot.tail}) = slot;
      }
    }
  }
  slot_of(key) = {key.head, key.tail, value};
}

std::uint32_t Names::Table::find_or_add(Key key, const auto& make_value) {
  if (const Slot& slot = slot_of(key); slot.tail != 0) [[likely]] {
    return slot.value;
  }
  const std::uint32_t value = make_value();
  add(key, value);
  return value;
}

std::uint32_t Names::instrument(const Listing& listing) {
  return instruments_.find_or_add(key_of_listing(listing), [&] { return name(listing); });
}

void Names::prefetch(const Listing& listing) const noexcept {
  instruments_.prefetch(key_of_listing(listing));
}

Names::Sale Names::sale(std::string_view conditions) {
  const Key key{conditions.size() == 1 ? wire::big<std::uint8_t>(conditions, 0)
                                       : wire::big<std::uint32_t>(conditions, 0),
                1};
  const std::uint32_t packed = sales_.find_or_add(key, [&] {
    const Sale found = read(conditions);
    return (static_cast<std::uint32_t>(found.kind) << 16U) | found.conditions;
  });
  return {static_cast<std::uint16_t>(packed), static_cast<SaleKind>(packed >> 16U)};
}

std::uint32_t Names::name(const Listing& listing) {
  std::string_view venue = venue_of_participant(listing.participant, listing.facility);
  if (venue.empty()) {
    venue = {&listing.participant, 1};
    first_unknown_ = first_unknown_ != 0 ? first_unknown_ : listing.participant;
  }
  // CTS has no sessions, and a symbol is on only one of its lines.
  const std::string_view symbol = unpadded(listing.symbol);
  return stream_.share(venue, symbol, static_cast<std::uint32_t>(hash_of(symbol)));
}

Names::Sale Names::read(std::string_view conditions) const {
  std::string text(conditions);
  std::ranges::replace(text, '\0', ' ');
  return {stream_.conditions(text), kind_of_sale(text)};
}

}  // namespace tapeline::feeds::sip
