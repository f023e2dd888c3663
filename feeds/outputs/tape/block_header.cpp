#include "feeds/outputs/tape/block_header.hpp"

#define XXH_INLINE_ALL  // There is then no library to link.
#include <xxhash.h>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/outputs/tape/records.hpp"

namespace tapeline::feeds::tape {
namespace {

constexpr unsigned end_bit = 1;
constexpr unsigned lacks_ts_recv_bit = 2;
constexpr unsigned later_loop_bit = 4;
constexpr unsigned no_statuses_bit = 16;
constexpr std::size_t checked_size = BlockHeader::size - 8;

/// Follows the version, so that damage to it is not taken for a later release.
constexpr std::uint8_t complement(std::uint8_t byte) noexcept {
  return static_cast<std::uint8_t>(~byte);
}

}  // namespace

void BlockHeader::put(char* out) const noexcept {
  const unsigned flags = (is_end ? end_bit : 0) | (lacks_ts_recv ? lacks_ts_recv_bit : 0) |
                         (is_later_loop ? later_loop_bit : 0) |
                         (may_have_statuses ? 0 : no_statuses_bit);
  char* at = std::ranges::copy(magic, out).out;
  const auto put_all = [&](auto... fields) { ((at = wire::put_little(at, fields)), ...); };
  put_all(version, complement(version), static_cast<std::uint16_t>(flags), payload_size,
          blocks_before, trades_before, records, trades, ts_event.least, ts_event.greatest,
          ts_recv.least, ts_recv.greatest, payload_checksum);
  put_all(checksum({out, checked_size}));
}

std::optional<BlockHeader> BlockHeader::read(std::string_view bytes) noexcept {
  using wire::little;
  const std::uint8_t number = version_of(bytes).value_or(0);
  if (number == 0 || number > latest_version ||
      little<std::uint64_t>(bytes, checked_size) != checksum(bytes.substr(0, checked_size)) ||
      little<std::uint32_t>(bytes, 12) > longest_payload) {
    return std::nullopt;
  }
  const unsigned flags = little<std::uint16_t>(bytes, 10);
  return BlockHeader{.version = number,
                     .is_end = (flags & end_bit) != 0,
                     .lacks_ts_recv = (flags & lacks_ts_recv_bit) != 0,
                     .is_later_loop = (flags & later_loop_bit) != 0,
                     .may_have_statuses = (flags & no_statuses_bit) == 0,
                     .payload_size = little<std::uint32_t>(bytes, 12),
                     .blocks_before = little<std::uint64_t>(bytes, 16),
                     .trades_before = little<std::uint64_t>(bytes, 24),
                     .records = little<std::uint32_t>(bytes, 32),
                     .trades = little<std::uint32_t>(bytes, 36),
                     .ts_event = {little<std::int64_t>(bytes, 40), little<std::int64_t>(bytes, 48)},
                     .ts_recv = {little<std::int64_t>(bytes, 56), little<std::int64_t>(bytes, 64)},
                     .payload_checksum = little<std::uint64_t>(bytes, 72)};
}

std::optional<std::uint8_t> version_of(std::string_view bytes) noexcept {
  if (bytes.size() < 10 || !bytes.starts_with(magic)) {
    return std::nullopt;
  }
  const auto number = wire::little<std::uint8_t>(bytes, 8);
  return wire::little<std::uint8_t>(bytes, 9) == complement(number) ? std::optional(number)
                                                                    : std::nullopt;
}

std::uint64_t checksum(std::string_view bytes) noexcept {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace tapeline::feeds::tape
