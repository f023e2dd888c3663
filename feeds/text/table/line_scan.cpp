// Each line is loaded from its own first byte, 64 bytes at a time. Most rows then take one load
// and no unpredictable branch, which walking the set bits of fixed chunks would cost on every line.

#include "feeds/text/table/line_scan.hpp"

#include <bit>

#include "feeds/io/values/digits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feeds/text/table/line_scan.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tapeline::feeds::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::uint32_t chunk_size = scan_chunk;

/// One bit for each byte of a chunk.
struct ChunkMasks {
  std::uint64_t separators = 0;
  std::uint64_t stops = 0;  ///< Line ends, and the bytes that no plain line holds.
};

template <class Tag, class Mask>
HWY_INLINE std::uint64_t bits_of(Tag tag, Mask mask) {
  std::uint64_t bits = 0;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): Highway stores masks as bytes
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

using Bytes = hn::CappedTag<std::int8_t, chunk_size>;

HWY_INLINE hn::Vec<Bytes> load(const char* text) {
  static_assert(std::endian::native == std::endian::little);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): Highway has no char lanes
  return hn::LoadU(Bytes(), reinterpret_cast<const std::int8_t*>(text));
}

HWY_INLINE auto equal(hn::Vec<Bytes> bytes, char letter) {
  return hn::Eq(bytes, hn::Set(Bytes(), static_cast<std::int8_t>(letter)));
}

HWY_INLINE auto stops(hn::Vec<Bytes> bytes) {
  return hn::Or(hn::Or(equal(bytes, '\n'), equal(bytes, '\r')),
                hn::Or(equal(bytes, '"'), hn::Lt(bytes, hn::Zero(Bytes()))));
}

HWY_INLINE ChunkMasks classify(const char* chunk, char separator) {
  const char unfit = separator == ',' ? '"' : ',';
  ChunkMasks masks;
  for (std::size_t at = 0; at < chunk_size; at += hn::Lanes(Bytes())) {
    const auto bytes = load(chunk + at);
    masks.stops |= bits_of(Bytes(), hn::Or(stops(bytes), equal(bytes, unfit))) << at;
    masks.separators |= bits_of(Bytes(), equal(bytes, separator)) << at;
  }
  return masks;
}

std::uint64_t special_bytes(const char* chunk, char separator) {
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < chunk_size; at += hn::Lanes(Bytes())) {
    const auto bytes = load(chunk + at);
    const auto separators = hn::Or(equal(bytes, ','), equal(bytes, separator));
    bits |= bits_of(Bytes(), hn::Or(stops(bytes), separators)) << at;
  }
  return bits;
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

/// False unless the stop that ends the line is a line feed or a CRLF.
HWY_INLINE bool take_line_end(std::string_view text, PlainLine& line) {
  if (HWY_UNLIKELY(line.size >= text.size())) {
    return false;
  }
  line.stride = line.size + 1;
  if (HWY_LIKELY(text[line.size] == '\n')) {
    return true;
  }
  ++line.stride;
  return text.substr(line.size).starts_with("\r\n");
}

std::size_t scan_lines(std::string_view text, char separator, std::uint32_t key_field,
                       std::span<PlainLine> lines) {
  std::size_t count = 0;
  for (; count < lines.size(); ++count) {
    PlainLine line = scan_to_stop(text, separator, key_field);
    if (!take_line_end(text, line)) {
      break;
    }
    lines[count] = line;
    text.remove_prefix(line.stride);
  }
  return count;
}

Scanned digit_rows(std::string_view text, const DigitLines& wanted, const Row& model,
                   std::span<Row> rows) {
  // Copies, so that no store to a row can seem to change them.
  const DigitLines format = wanted;
  Block* const block = model.block;
  const std::uint64_t first_line = model.line;
  const std::uint32_t input = model.input;
  const char* const begin = text.data();
  std::size_t count = 0;
  for (; count < rows.size(); ++count) {
    PlainLine line = scan_to_stop(text, format.separator, format.key_field);
    std::int64_t number = 0;
    if (HWY_UNLIKELY(!take_line_end(text, line) || line.fields != format.fields ||
                     line.size > format.longest ||
                     !digits::read_padded(text.data() + line.key_begin,
                                          line.key_end - line.key_begin, number) ||
                     number < format.lowest || number > format.highest)) {
      break;
    }
    rows[count] = {number * format.unit, &text.front(), line.size, 0, block,
                   first_line + count,   input};
    text.remove_prefix(line.stride);
  }
  return {count, static_cast<std::size_t>(text.data() - begin)};
}

}  // namespace
}  // namespace tapeline::feeds::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tapeline::feeds {

HWY_EXPORT(digit_rows);
HWY_EXPORT(scan_lines);
HWY_EXPORT(special_bytes);

std::uint64_t find_special_bytes(const char* chunk, char separator) noexcept {
  return HWY_DYNAMIC_DISPATCH(special_bytes)(chunk, separator);
}

std::size_t scan_plain_lines(std::string_view text, char separator, std::uint32_t key_field,
                             std::span<PlainLine> lines) {
  return HWY_DYNAMIC_DISPATCH(scan_lines)(text, separator, key_field, lines);
}

Scanned scan_digit_rows(std::string_view text, const DigitLines& format, const Row& model,
                        std::span<Row> rows) {
  return HWY_DYNAMIC_DISPATCH(digit_rows)(text, format, model, rows);
}

}  // namespace tapeline::feeds
#endif
