#include "feeds/outputs/parquet/encodings.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::parquet {
namespace {

constexpr std::size_t varint_room = 10;
constexpr std::size_t word_size = sizeof(std::uint64_t);

char* put_varint(char* out, std::uint64_t value) noexcept {
  for (; value >= 0x80; value >>= 7U) {
    *out++ = static_cast<char>(value | 0x80U);
  }
  *out++ = static_cast<char>(value);
  return out;
}

// The hybrid encoding has runs of one value, and runs of bit-packed groups of eight.
char* begin_repeated_run(char* out, std::size_t values) noexcept {
  return put_varint(out, values << 1U);
}
char* begin_packed_run(char* out, std::size_t groups) noexcept {
  return put_varint(out, (groups << 1U) | 1U);
}
constexpr std::size_t groups_for(std::size_t values) noexcept { return (values + 7) / 8; }

/// It may write a word of zeros beyond the bits.
template <class T>
void pack_bits(char* out, std::span<const T> values, unsigned width) noexcept {
  std::uint64_t word = 0;
  unsigned used = 0;
  for (const std::uint64_t value : values) {
    word |= value << used;
    used += width;
    if (used >= 64) {
      wire::put_little(out, word);
      out += word_size;
      used -= 64;
      word = used == 0 ? 0 : value >> (width - used);
    }
  }
  wire::put_little(out, word);
}

constexpr std::size_t miniblock_size = 32;
constexpr std::size_t miniblocks = 4;
constexpr std::size_t block_size = miniblocks * miniblock_size;

/// `values` begins with the last of the block before.
char* put_delta_block(char* out, std::span<const std::int64_t> values) noexcept {
  const std::size_t count = values.size() - 1;
  std::array<std::uint64_t, block_size> deltas{};
  std::int64_t least = INT64_MAX;
  for (std::size_t index = 0; index < count; ++index) {
    deltas[index] =
        static_cast<std::uint64_t>(values[index + 1]) - static_cast<std::uint64_t>(values[index]);
    least = std::min(least, static_cast<std::int64_t>(deltas[index]));
  }
  for (std::uint64_t& delta : std::span(deltas).first(count)) {
    delta -= static_cast<std::uint64_t>(least);
  }
  char* const widths = put_varint(out, zigzag(least));
  out = widths + miniblocks;
  for (std::size_t index = 0; index < miniblocks; ++index) {
    const std::span<const std::uint64_t> miniblock(&deltas[index * miniblock_size], miniblock_size);
    std::uint64_t all_bits = 0;
    for (const std::uint64_t delta : miniblock) {
      all_bits |= delta;
    }
    const auto width = static_cast<unsigned>(std::bit_width(all_bits));
    widths[index] = static_cast<char>(width);
    pack_bits(out, miniblock, width);
    out += width * miniblock_size / 8;
  }
  return out;
}

}  // namespace

void append_varint(std::string& out, std::uint64_t value) {
  std::array<char, varint_room> bytes{};
  out.append(bytes.data(),
             static_cast<std::size_t>(put_varint(bytes.data(), value) - bytes.data()));
}

void put_levels(TextBuffer& page, std::size_t rows, std::span<const std::uint32_t> nulls) {
  using Size = std::uint32_t;
  char* const start = page.room(sizeof(Size) + varint_room + groups_for(rows)).data();
  char* const runs = start + sizeof(Size);
  char* out = nullptr;
  if (nulls.empty() || nulls.size() == rows) {
    out = begin_repeated_run(runs, rows);
    *out++ = nulls.empty() ? 1 : 0;
  } else {
    char* const bits = begin_packed_run(runs, groups_for(rows));
    out = std::fill_n(bits, groups_for(rows), '\xff');
    for (const std::uint32_t row : nulls) {
      bits[row / 8] =
          static_cast<char>(static_cast<unsigned char>(bits[row / 8]) ^ (1U << row % 8));
    }
  }
  wire::put_little(start, static_cast<Size>(out - runs));
  page.keep(out);
}

void put_deltas(TextBuffer& page, std::span<const std::int64_t> values) {
  char* out = page.room(4 * varint_room).data();
  for (const std::uint64_t field : {block_size, miniblocks, values.size(), zigzag(values[0])}) {
    out = put_varint(out, field);
  }
  page.keep(out);
  for (std::size_t first = 0; first + 1 < values.size(); first += block_size) {
    out = page.room(varint_room + miniblocks + (block_size + 1) * word_size).data();
    page.keep(put_delta_block(
        out, values.subspan(first, std::min(block_size + 1, values.size() - first))));
  }
}

// zstd models whole bytes, and so makes more of indices that do not straddle them.
unsigned index_width(std::size_t entries) noexcept {
  const auto least = static_cast<unsigned>(std::bit_width(entries - 1));
  return least <= 16 ? std::bit_ceil(least) : least;
}

void put_indices(TextBuffer& page, std::span<const std::uint32_t> indices, std::size_t entries) {
  const unsigned width = index_width(entries);
  const std::size_t groups = groups_for(indices.size());
  char* out = page.room(1 + varint_room + groups * width + word_size).data();
  *out++ = static_cast<char>(width);
  out = begin_packed_run(out, groups);
  std::fill_n(out + (groups - 1) * width, width, '\0');  // The last group may not be full.
  pack_bits(out, indices, width);
  page.keep(out + groups * width);
}

}  // namespace tapeline::feeds::parquet
