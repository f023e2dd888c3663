// Each line is loaded from its own first byte, 64 bytes at a time. Most rows then take one load
// and no unpredictable branch, which walking the set bits of fixed chunks would cost on every line.

#include "text/line_scan.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "text/line_scan.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tapeline::feeds::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::uint32_t chunk_size = 64;

/// One bit for each byte of a chunk.
struct ChunkMasks {
  std::uint64_t separators = 0;
  std::uint64_t stops = 0;  ///< Line feeds, carriage returns and quotes.
};

template <class Tag, class Mask>
HWY_INLINE std::uint64_t bits_of(Tag tag, Mask mask) {
  std::uint64_t bits = 0;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): Highway stores masks as bytes
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

HWY_INLINE ChunkMasks classify(const char* chunk, char separator) {
  static_assert(std::endian::native == std::endian::little);
  const hn::CappedTag<std::uint8_t, chunk_size> tag;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): Highway has no char lanes
  const auto* const first = reinterpret_cast<const std::uint8_t*>(chunk);
  ChunkMasks masks;
  for (std::size_t at = 0; at < chunk_size; at += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, first + at);
    const auto line_ends =
        hn::Or(hn::Eq(bytes, hn::Set(tag, '\n')), hn::Eq(bytes, hn::Set(tag, '\r')));
    const auto separators = hn::Eq(bytes, hn::Set(tag, static_cast<std::uint8_t>(separator)));
    masks.stops |= bits_of(tag, hn::Or(line_ends, hn::Eq(bytes, hn::Set(tag, '"')))) << at;
    masks.separators |= bits_of(tag, separators) << at;
  }
  return masks;
}

HWY_INLINE std::uint32_t first_bit(std::uint64_t bits) {
  return static_cast<std::uint32_t>(hwy::Num0BitsBelowLS1Bit_Nonzero64(bits));
}

/// Notes the separators of the chunk at `offset`. Only those up to the key's end are visited.
HWY_INLINE void count_fields(PlainLine& line, std::uint64_t separators, std::uint32_t offset,
                             std::uint32_t key_field) {
  std::uint32_t field = line.fields - 1;
  line.fields += static_cast<std::uint32_t>(hwy::PopCount(separators));
  for (; field <= key_field && separators != 0; ++field, separators &= separators - 1) {
    if (field == key_field) {
      line.key_end = offset + first_bit(separators);
    } else {
      line.key_begin = offset + first_bit(separators) + 1;
    }
  }
}

/// Describes `text` up to its first stop. Without one, the size is that of `text` or more.
HWY_INLINE PlainLine scan_to_stop(std::string_view text, char separator, std::uint32_t key_field) {
  PlainLine line{};
  line.fields = 1;
  for (; line.size < text.size(); line.size += chunk_size) {
    const ChunkMasks masks = classify(text.data() + line.size, separator);
    const std::uint64_t before_stop = (masks.stops - 1) & ~masks.stops;
    count_fields(line, masks.separators & before_stop, line.size, key_field);
    if (masks.stops != 0) {
      line.size += first_bit(masks.stops);
      break;
    }
  }
  if (line.fields <= key_field + 1) {
    line.key_begin = line.fields <= key_field ? line.size : line.key_begin;
    line.key_end = line.size;
  }
  return line;
}

std::size_t scan_lines(std::string_view text, char separator, std::uint32_t key_field,
                       std::span<PlainLine> lines) {
  std::size_t count = 0;
  for (; count < lines.size(); ++count) {
    PlainLine line = scan_to_stop(text, separator, key_field);
    if (line.size >= text.size()) {
      break;
    }
    if (text[line.size] == '\n') {
      line.stride = line.size + 1;
    } else if (text[line.size] == '\r' && line.size + 1 < text.size() &&
               text[line.size + 1] == '\n') {
      line.stride = line.size + 2;
    } else {
      break;
    }
    lines[count] = line;
    text.remove_prefix(line.stride);
  }
  return count;
}

}  // namespace
}  // namespace tapeline::feeds::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tapeline::feeds {

HWY_EXPORT(scan_lines);

std::size_t scan_plain_lines(std::string_view text, char separator, std::uint32_t key_field,
                             std::span<PlainLine> lines) {
  return HWY_DYNAMIC_DISPATCH(scan_lines)(text, separator, key_field, lines);
}

}  // namespace tapeline::feeds
#endif
