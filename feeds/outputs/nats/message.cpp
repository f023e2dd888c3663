#include "feeds/outputs/nats/message.hpp"

#include <algorithm>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/outputs/tape/block_header.hpp"
#include "feeds/outputs/tape/records.hpp"

namespace tapeline::feeds::nats {
namespace {

using wire::little;

constexpr std::string_view magic = "\x89TAPEMSG";
constexpr std::size_t checksum_size = 8;
constexpr std::size_t header_size = Message::overhead - checksum_size;

constexpr unsigned end_bit = 1;
constexpr unsigned failed_bit = 2;
constexpr unsigned receive_time_bit = 4;
constexpr unsigned caught_up_bit = 8;

Header header_of(std::string_view bytes) noexcept {
  const unsigned flags = little<std::uint16_t>(bytes, 10);
  return {.version = little<std::uint8_t>(bytes, 8),
          .is_end = (flags & end_bit) != 0,
          .has_failed = (flags & failed_bit) != 0,
          .is_keyed_by_receive_time = (flags & receive_time_bit) != 0,
          .is_caught_up = (flags & caught_up_bit) != 0,
          .partition = little<std::uint16_t>(bytes, 12),
          .partitions = little<std::uint16_t>(bytes, 14),
          .run = little<std::uint64_t>(bytes, 16),
          .batch = little<std::uint64_t>(bytes, 24),
          .before_in_run = little<std::uint64_t>(bytes, 32),
          .before_in_partition = little<std::uint64_t>(bytes, 40),
          .trades_in_batch = little<std::uint32_t>(bytes, 48),
          .trades = little<std::uint32_t>(bytes, 52),
          .promise = little<std::int64_t>(bytes, 56)};
}

bool is_possible(const Header& header) noexcept {
  return header.run != 0 && header.partition < header.partitions &&
         header.trades <= header.trades_in_batch && header.trades_in_batch <= Header::most_trades;
}

}  // namespace

std::string Message::bytes() const {
  const unsigned flags = (header.is_end ? end_bit : 0) | (header.has_failed ? failed_bit : 0) |
                         (header.is_keyed_by_receive_time ? receive_time_bit : 0) |
                         (header.is_caught_up ? caught_up_bit : 0);
  std::string all(overhead + places.size() + records.size(), '\0');
  char* at = std::ranges::copy(magic, all.data()).out;
  const auto put = [&at](auto... fields) { ((at = wire::put_little(at, fields)), ...); };
  put(header.version, std::uint8_t{header_size}, static_cast<std::uint16_t>(flags),
      header.partition, header.partitions, header.run, header.batch, header.before_in_run,
      header.before_in_partition, header.trades_in_batch, header.trades, header.promise);
  at = std::ranges::copy(records, std::ranges::copy(places, at).out).out;
  put(tape::checksum({all.data(), at}));
  return all;
}

std::size_t Message::place_of(std::size_t trade) const noexcept {
  return places.empty() ? trade : little<std::uint16_t>(places, trade * place_size);
}

std::variant<Message, Unreadable> read_message(std::string_view bytes) noexcept {
  if (!bytes.starts_with(magic)) {
    return Unreadable::foreign;
  }
  if (bytes.size() < magic.size() + 1 + checksum_size) {
    return Unreadable::damaged;
  }
  const std::string_view checked = bytes.substr(0, bytes.size() - checksum_size);
  if (little<std::uint64_t>(bytes, checked.size()) != tape::checksum(checked)) {
    return Unreadable::damaged;
  }
  if (little<std::uint8_t>(checked, 8) > tape::latest_version) {
    return Unreadable::later_version;
  }
  if (checked.size() < header_size) {
    return Unreadable::damaged;
  }
  const Header header = header_of(checked);
  const std::size_t places_at = little<std::uint8_t>(checked, 9);
  const std::size_t places_size = header.partitions > 1 ? header.trades * Message::place_size : 0;
  if (!is_possible(header) || places_at < header_size || places_at + places_size > checked.size()) {
    return Unreadable::damaged;
  }
  return Message{header, checked.substr(places_at, places_size),
                 checked.substr(places_at + places_size)};
}

}  // namespace tapeline::feeds::nats
