#include "feeds/venues/dbn/symbology.hpp"

#include <algorithm>
#include <chrono>

#include "feeds/venues/dbn/publishers.hpp"

namespace tapeline::feeds::dbn {
namespace {

constexpr std::int64_t nanoseconds_per_day = 86'400'000'000'000;

std::uint32_t as_yyyymmdd(std::int32_t day) noexcept {
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{day}}};
  return static_cast<std::uint32_t>(int{date.year()}) * 10'000 + unsigned{date.month()} * 100 +
         unsigned{date.day()};
}

}  // namespace

void DatedSymbols::add(std::uint32_t id, std::uint32_t start, std::uint32_t end,
                       std::string_view symbol) {
  if (!symbols_.ends_with(symbol)) {
    symbols_ += symbol;
  }
  // The metadata's own length is 32 bits, so these fit.
  intervals_.push_back({id, start, end, static_cast<std::uint32_t>(symbols_.size() - symbol.size()),
                        static_cast<std::uint32_t>(symbol.size())});
}

void DatedSymbols::sort() { std::ranges::stable_sort(intervals_, {}, &Interval::id); }

std::string_view DatedSymbols::find(std::uint32_t id, std::uint32_t date) const noexcept {
  std::string_view symbol;
  for (auto one = std::ranges::lower_bound(intervals_, id, {}, &Interval::id);
       one != intervals_.end() && one->id == id; ++one) {
    if (one->start <= date && date < one->end) {
      symbol = {&symbols_[one->symbol_at], one->symbol_size};
    }
  }
  return symbol;
}

void Symbology::Entry::set_symbol(std::string_view other) {
  if (symbol != other) {
    symbol = other;
    interned.clear();
  }
}

void Symbology::rename(std::uint32_t id, std::string_view symbol) {
  Entry& entry = entries_[id];
  entry.set_symbol(symbol);
  entry.is_live = true;
}

Symbology::Found Symbology::find(std::uint32_t id, std::uint16_t publisher, std::uint32_t stream,
                                 std::int64_t time) {
  Entry& entry = entries_[id];
  const auto day = static_cast<std::int32_t>(time / nanoseconds_per_day);
  if (entry.day != day && !entry.is_live) [[unlikely]] {
    entry.set_symbol(dated_.find(id, as_yyyymmdd(day)));
    entry.day = day;
  }
  const bool has_symbol = !entry.symbol.empty();
  const auto known = std::ranges::find_if(entry.interned, [&](const Interned& one) {
    return one.publisher == publisher && one.stream == stream;
  });
  if (known != entry.interned.end()) [[likely]] {
    return {known->instrument, has_symbol};
  }
  const auto [venue, lists_us_shares, is_consolidated] = publisher_numbered(publisher);
  outlet_->select_stream(stream, is_consolidated ? FeedKind::consolidated : FeedKind::direct);
  std::uint32_t instrument = 0;
  if (!has_symbol) {
    instrument = outlet_->unnamed(venue, id);
  } else if (lists_us_shares) {
    instrument = outlet_->share(venue, entry.symbol);
  } else {
    instrument = outlet_->instrument(venue, entry.symbol);
  }
  entry.interned.push_back({publisher, stream, instrument});
  return {instrument, has_symbol};
}

}  // namespace tapeline::feeds::dbn
