#pragma once

// One partition's share of a batch, as in docs/reference/nats.md. Every later release must read it.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <variant>

namespace tapeline::feeds::nats {

/// How many batches a sender may have unacknowledged.
inline constexpr std::size_t most_in_flight = 8;

struct Header {
  static constexpr std::int64_t no_promise = std::numeric_limits<std::int64_t>::min();
  /// A trade's place in its batch is a u16.
  static constexpr std::uint32_t most_trades = std::uint32_t{1} << 16U;

  std::uint8_t version = 1;
  bool is_end = false;
  bool has_failed = false;
  bool is_keyed_by_receive_time = false;
  /// The sender is live, and had nothing more to send. Until then it is waited for, as a file is.
  bool is_caught_up = false;
  std::uint16_t partition = 0;
  std::uint16_t partitions = 1;
  std::uint64_t run = 0;
  std::uint64_t batch = 0;
  /// Both include the trades that the sender dropped.
  std::uint64_t before_in_run = 0;
  std::uint64_t before_in_partition = 0;
  std::uint32_t trades_in_batch = 0;
  std::uint32_t trades = 0;
  std::int64_t promise = no_promise;
};

struct Message {
  /// All but its places and records.
  static constexpr std::size_t overhead = 72;
  static constexpr std::size_t place_size = sizeof(std::uint16_t);

  Header header;
  std::string_view places;  ///< Empty if there is one partition.
  std::string_view records;

  [[nodiscard]] std::string bytes() const;
  /// Of one of its trades, among those of the batch.
  [[nodiscard]] std::size_t place_of(std::size_t trade) const noexcept;
};

enum class Unreadable : std::uint8_t { foreign, later_version, damaged };

/// From any bytes at all. The records are not looked into.
[[nodiscard]] std::variant<Message, Unreadable> read_message(std::string_view bytes) noexcept;

}  // namespace tapeline::feeds::nats
