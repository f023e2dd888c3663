#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace tapeline::detail {

template <class Entry>
void insertion_sort(std::span<Entry> entries) {
  for (std::size_t next = 1; next < entries.size(); ++next) {
    const Entry entry = entries[next];
    std::size_t place = next;
    for (; place > 0 && entry.key < entries[place - 1].key; --place) {
      entries[place] = entries[place - 1];
    }
    entries[place] = entry;
  }
}

/// Sorts fewer than 2^32 entries by their int64 `key`, stably. `scratch` is at least as long.
///
/// The digit is the top of the range that the keys really span, so the bits that all the times of a
/// day share cost nothing, and two rounds usually leave almost nothing to insert.
template <class Entry>
void radix_sort(std::span<Entry> entries, std::span<Entry> scratch) noexcept {
  constexpr std::size_t longest_insertion = 24;
  constexpr unsigned widest_digit = 11;
  const auto bits_in = [](std::uint64_t value) {
    return 64U - static_cast<unsigned>(std::countl_zero(value));
  };
  if (entries.size() <= longest_insertion) {
    insertion_sort(entries);
    return;
  }
  std::int64_t least = entries.front().key;
  std::int64_t greatest = least;
  for (const Entry& entry : entries) {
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
  for (const Entry& entry : entries) {
    ++places[above_least(entry.key) >> shift];
  }
  std::uint32_t total = 0;
  for (std::uint32_t& place : places) {
    const std::uint32_t count = std::exchange(place, total);
    total += count;
  }
  for (const Entry& entry : entries) {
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

}  // namespace tapeline::detail
