#include <limits>
#include <memory_resource>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#define XXH_INLINE_ALL  // There is then no library to link.
#include <xxhash.h>

#include <tapeline/core/names.hpp>

#include "core/src/stable_list.hpp"

namespace tapeline {
namespace {

using Instruments = detail::StableList<Instrument, NameTable::max_instruments>;

/// Hashes and compares instruments, and numbers as the instruments that they stand for.
struct ByInstrument {
  using is_transparent = void;

  const Instruments* list;

  [[nodiscard]] const Instrument& of(std::uint32_t number) const noexcept {
    return (*list)[number];
  }
  [[nodiscard]] static Instrument of(const Instrument& itself) noexcept { return itself; }

  std::size_t operator()(const auto& one) const noexcept {
    const Instrument& key = of(one);
    return XXH3_64bits_withSeed(key.venue.data(), key.venue.size(),
                                static_cast<std::uint64_t>(key.symbol_hash) + key.input +
                                    (std::uint64_t{key.stream + key.channel.id} << 32U));
  }
  bool operator()(const auto& first, const auto& second) const noexcept {
    const Instrument& a = of(first);
    const Instrument& b = of(second);
    return a.input == b.input && a.stream == b.stream && a.channel == b.channel &&
           a.symbol == b.symbol && a.venue == b.venue;
  }
};

}  // namespace

std::int64_t hash_of(std::string_view text) noexcept {
  constexpr std::uint64_t all_but_top = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()) & all_but_top);
}

struct NameTable::State {
  Instruments instruments;
  detail::StableList<std::string_view, max_conditions> conditions;

  // The rest is for those who add.
  std::mutex mutex;
  std::pmr::monotonic_buffer_resource memory{std::pmr::new_delete_resource()};
  std::size_t text_left = max_text;
  std::unordered_set<std::uint32_t, ByInstrument, ByInstrument> instrument_numbers{
      0, ByInstrument{&instruments}, ByInstrument{&instruments}};
  std::unordered_map<std::string_view, std::uint16_t> condition_numbers;

  std::string_view keep(std::string_view text) {
    if (text.empty()) {
      return {};
    }
    text_left -= text.size();
    auto* const copy = static_cast<char*>(memory.allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
  }
};

NameTable::NameTable() : state_(std::make_unique<State>()) {
  state_->conditions.append(0, {}, state_->memory);
  state_->condition_numbers.emplace(std::string_view(), 0);
}

NameTable::~NameTable() = default;

std::optional<std::uint32_t> NameTable::add_instrument(std::string_view venue,
                                                       std::string_view symbol, std::uint32_t input,
                                                       std::uint32_t stream, FeedChannel channel) {
  Instrument instrument{venue, symbol, input, stream, hash_of(symbol), channel};
  const std::scoped_lock lock(state_->mutex);
  auto& numbers = state_->instrument_numbers;
  if (const auto known = numbers.find(instrument); known != numbers.end()) {
    return *known;
  }
  if (numbers.size() == max_instruments || venue.size() + symbol.size() > state_->text_left) {
    return std::nullopt;
  }
  const auto number = static_cast<std::uint32_t>(numbers.size());
  instrument.venue = state_->keep(venue);
  instrument.symbol = state_->keep(symbol);
  state_->instruments.append(number, instrument, state_->memory);
  numbers.insert(number);
  return number;
}

std::optional<std::uint16_t> NameTable::add_conditions(std::string_view text) {
  if (text.empty()) {
    return 0;
  }
  const std::scoped_lock lock(state_->mutex);
  auto& numbers = state_->condition_numbers;
  if (const auto known = numbers.find(text); known != numbers.end()) {
    return known->second;
  }
  if (numbers.size() == max_conditions || text.size() > state_->text_left) {
    return std::nullopt;
  }
  const auto number = static_cast<std::uint16_t>(numbers.size());
  const std::string_view kept = state_->keep(text);
  state_->conditions.append(number, kept, state_->memory);
  numbers.emplace(kept, number);
  return number;
}

const Instrument& NameTable::instrument(std::uint32_t number) const noexcept {
  return state_->instruments[number];
}

std::string_view NameTable::conditions(std::uint16_t number) const noexcept {
  return state_->conditions[number];
}

}  // namespace tapeline
