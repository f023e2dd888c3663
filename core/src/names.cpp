#include <limits>
#include <memory_resource>

#define XXH_INLINE_ALL  // There is then no library to link.
#include <atomic>
#include <cstring>

#include <xxhash.h>

#include <tapeline/core/detail/arena.hpp>
#include <tapeline/core/names.hpp>

#include "core/src/intern_table.hpp"

namespace tapeline {

std::int64_t hash_of(std::string_view text) noexcept {
  constexpr std::uint64_t all_but_top = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()) & all_but_top);
}

struct NameTable::State {
  detail::InternTable<Instrument, max_instruments, 14> instruments;
  detail::InternTable<std::string_view, max_conditions, 8> conditions;
  detail::Arena memory;
  std::atomic<std::size_t> text_used{0};

  /// Copies the texts, and points them at the copies. False if there is no room.
  bool keep(std::initializer_list<std::string_view*> texts) {
    std::size_t size = 0;
    for (const std::string_view* const text : texts) {
      size += text->size();
    }
    if (text_used.fetch_add(size, std::memory_order_relaxed) + size > max_text) {
      text_used.fetch_sub(size, std::memory_order_relaxed);
      return false;
    }
    for (std::string_view* const text : texts) {
      auto* const copy = static_cast<char*>(memory.allocate(text->size(), 1));
      *text = {copy, text->copy(copy, text->size())};
    }
    return true;
  }
};

NameTable::NameTable() : state_(std::make_unique<State>()) {
  static_cast<void>(add_conditions({}));
}

NameTable::~NameTable() = default;

void NameTable::reserve() {
  constexpr std::size_t for_a_million = std::size_t{112} << 20U;
  constexpr std::size_t for_every_share = std::size_t{4} << 20U;
  std::memset(state_->memory.reserve(for_a_million).data(), 0, for_every_share);
}

std::optional<std::uint32_t> NameTable::add_instrument(std::string_view venue,
                                                       std::string_view symbol, std::uint32_t input,
                                                       std::uint32_t stream, FeedChannel channel) {
  Instrument wanted{venue, symbol, input, stream, hash_of(symbol), channel};
  const std::uint64_t seed = static_cast<std::uint64_t>(wanted.symbol_hash) + input +
                             (std::uint64_t{stream + channel.id} << 32U);
  return state_->instruments.find_or_add(
      XXH3_64bits_withSeed(venue.data(), venue.size(), seed),
      [&](const Instrument& known) {
        return known.input == input && known.stream == stream && known.channel == channel &&
               known.symbol == symbol && known.venue == venue;
      },
      [&] {
        return state_->keep({&wanted.venue, &wanted.symbol}) ? std::optional(wanted) : std::nullopt;
      },
      state_->memory);
}

std::optional<std::uint16_t> NameTable::add_conditions(std::string_view text) {
  return state_->conditions.find_or_add(
      XXH3_64bits(text.data(), text.size()), [&](std::string_view known) { return known == text; },
      [&] { return state_->keep({&text}) ? std::optional(text) : std::nullopt; }, state_->memory);
}

const Instrument& NameTable::instrument(std::uint32_t number) const noexcept {
  return state_->instruments[number];
}

std::string_view NameTable::conditions(std::uint16_t number) const noexcept {
  return state_->conditions[number];
}

}  // namespace tapeline
