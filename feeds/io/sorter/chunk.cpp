#include "feeds/io/sorter/chunk.hpp"

#include <cstdint>
#include <string_view>
#include <utility>

#include <tapeline/core/detail/radix_sort.hpp>

namespace tapeline::feeds {
namespace {

constexpr std::size_t word_size = sizeof(std::int64_t);

// The bytes from `offset` on, padded with zeros, as an integer that sorts as they do.
std::int64_t word_at(std::string_view text, std::size_t offset) {
  std::uint64_t word = 0;
  for (std::size_t at = offset; at < offset + word_size; ++at) {
    word = (word << 8U) | (at < text.size() ? static_cast<unsigned char>(text[at]) : 0U);
  }
  return static_cast<std::int64_t>(word ^ (std::uint64_t{1} << 63U));
}

// Unlike resize(), it never doubles the memory.
void resize_exactly(std::vector<SortEntry>& entries, std::size_t size) {
  if (entries.capacity() < size) {
    entries.clear();
    entries.shrink_to_fit();
    entries.reserve(size);
  }
  entries.resize(size);
}

}  // namespace

Chunk::Survey Chunk::list_entries() {
  resize_exactly(entries_, count_);
  Survey survey;
  SortKey previous = StoredRecord(bytes_.data()).key();
  std::size_t offset = 0;
  for (SortEntry& entry : entries_) {
    const StoredRecord record(bytes_.data() + offset);
    const SortKey key = record.key();
    entry = {key.key, static_cast<std::uint32_t>(offset),
             static_cast<std::uint32_t>(record.size())};
    survey.in_order = survey.in_order && !(key < previous);
    survey.long_keys = survey.long_keys || !key.long_key.empty();
    longest_ = std::max(longest_, record.size());
    offset += record.size();
    previous = key;
  }
  return survey;
}

// `entries` are in order by their keys, and their long keys agree on the first `compared` bytes.
// Each large tie is sorted on its next word in turn, which spares most comparisons of text.
void Chunk::order_ties(std::span<SortEntry> entries, std::size_t compared) {
  constexpr std::size_t fewest_for_radix = 32;
  constexpr std::size_t deepest_radix = 8 * word_size;
  const auto long_key = [this](const SortEntry& entry) { return record_at(entry).key().long_key; };
  const auto before = [&](const SortEntry& a, const SortEntry& b) {
    const int order = long_key(a).compare(long_key(b));
    return order != 0 ? order < 0 : a.offset < b.offset;
  };
  while (!entries.empty()) {
    std::size_t size = 1;
    while (size < entries.size() && entries[size].key == entries.front().key) {
      ++size;
    }
    const std::span tie = entries.first(size);
    entries = entries.subspan(size);
    if (std::ranges::is_sorted(tie, before)) {
      continue;
    }
    if (size < fewest_for_radix || compared == deepest_radix) {
      std::ranges::sort(tie, before);
      continue;
    }
    for (SortEntry& entry : tie) {
      entry.key = word_at(long_key(entry), compared);
    }
    detail::radix_sort<SortEntry>(tie, scratch_);
    order_ties(tie, compared + word_size);
  }
}

Segment Chunk::sort_into(SortSpace& space, Placement placement) {
  const Survey survey = list_entries();
  SegmentWriter writer(space, used_, placement);
  if (survey.in_order) {
    writer.append({bytes_.data(), used_});
    return std::move(writer).finish();
  }
  resize_exactly(scratch_, count_);
  detail::radix_sort<SortEntry>(entries_, scratch_);
  if (survey.long_keys) {
    order_ties(entries_, 0);
  }
  constexpr std::size_t lookahead = 12;
  for (std::size_t index = 0; index < count_; ++index) {
    const SortEntry& soon = entries_[std::min(index + lookahead, count_ - 1)];
    __builtin_prefetch(bytes_.data() + soon.offset);
    __builtin_prefetch(bytes_.data() + soon.offset + soon.size - 1);
    writer.append({bytes_.data() + entries_[index].offset, entries_[index].size});
  }
  return std::move(writer).finish();
}

void Chunk::clear() noexcept {
  if (bytes_.size() > limit_) {
    bytes_ = {};
  }
  used_ = 0;
  count_ = 0;
  longest_ = 0;
}

}  // namespace tapeline::feeds
