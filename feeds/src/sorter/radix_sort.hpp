#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tapeline::feeds {

struct SortEntry {
  std::int64_t key;
  std::uint32_t offset;
  std::uint32_t size;
};

/// Sorts by key, stably. `scratch` is at least as long as `entries`.
void radix_sort(std::span<SortEntry> entries, std::span<SortEntry> scratch) noexcept;

}  // namespace tapeline::feeds
