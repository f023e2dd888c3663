#include "sorter/radix_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace tapeline::feeds {
namespace {

constexpr std::size_t longest_insertion = 24;
constexpr unsigned widest_digit = 11;

unsigned bits_in(std::uint64_t value) {
  return 64U - static_cast<unsigned>(std::countl_zero(value));
}

void insertion_sort(std::span<SortEntry> entries) {
  for (std::size_t next = 1; next < entries.size(); ++next) {
    const SortEntry entry = entries[next];
    std::size_t place = next;
    for (; place > 0 && entry.key < entries[place - 1].key; --place) {
      entries[place] = entries[place - 1];
    }
    entries[place] = entry;
  }
}

}  // namespace

// The digit is the top of the range that the keys really span, so the bits that all the times of a
// day share cost nothing, and two rounds usually leave almost nothing to insert.
void radix_sort(std::span<SortEntry> entries, std::span<SortEntry> scratch) noexcept {
  if (entries.size() <= longest_insertion) {
    insertion_sort(entries);
    return;
  }
  std::int64_t least = entries.front().key;
  std::int64_t greatest = least;
  for (const SortEntry& entry : entries) {
    least = std::min(least, entry.key);
    greatest = std::max(greatest, entry.key);
  }
  if (least == greatest) {
    return;
  }
  const auto above_least = [least](std::int64_t key) {
    return static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(least);
  };
  const unsigned range_bits = bits_in(above_least(greatest));
  const unsigned digit_bits = std::min({widest_digit, range_bits, bits_in(entries.size())});
  const unsigned shift = range_bits - digit_bits;

  std::array<std::uint32_t, std::size_t{1} << widest_digit> room;
  const std::span places = std::span(room).first(std::size_t{1} << digit_bits);
  std::ranges::fill(places, 0U);
  for (const SortEntry& entry : entries) {
    ++places[above_least(entry.key) >> shift];
  }
  std::uint32_t total = 0;
  for (std::uint32_t& place : places) {
    const std::uint32_t count = std::exchange(place, total);
    total += count;
  }
  for (const SortEntry& entry : entries) {
    scratch[places[above_least(entry.key) >> shift]++] = entry;
  }
  std::ranges::copy(scratch.first(entries.size()), entries.begin());

  std::uint32_t begin = 0;
  for (const std::uint32_t end : places) {
    if (end - begin > longest_insertion) {
      radix_sort(entries.subspan(begin, end - begin), scratch);
    }
    begin = end;
  }
  // One sweep finishes all the short buckets.
  insertion_sort(entries);
}

}  // namespace tapeline::feeds
