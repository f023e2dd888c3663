#pragma once

// What a publisher and its readers do to their memory, apart from how it is mapped.

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <tapeline/core/loss.hpp>
#include <tapeline/feeds/subscriber.hpp>

#include "feeds/outputs/shm/layout.hpp"

namespace tapeline::feeds::shm {

template <class Memory = detail::NativeMemory>
struct TapeWriter {
  /// Release: whoever sees the magic also sees the rest of the header.
  static void declare_ready(typename Memory::Word& word) noexcept {
    Memory::store(word, magic, std::memory_order_release);
  }

  /// The last word is built in a register. Patched in memory, it could not be read back until every
  /// earlier store had landed, and those wait for the readers' lines.
  [[nodiscard]] static Words words_of(const Trade& trade, std::uint32_t instrument,
                                      std::uint16_t conditions) noexcept {
    static_assert(std::endian::native == std::endian::little && offsetof(Trade, instrument) == 48 &&
                  offsetof(Trade, conditions) == 52 && offsetof(Trade, bits) == 54);
    auto words = std::bit_cast<Words>(trade);
    words.back() =
        instrument | (std::uint64_t{conditions} << 32U) | (std::uint64_t{trade.bits} << 48U);
    return words;
  }
  void push(const Trade& trade, std::uint32_t instrument, std::uint16_t conditions) noexcept {
    trades.push(words_of(trade, instrument, conditions));
  }
  void push(const Status& status) noexcept {
    statuses.push(PlacedStatus{trades.count(), status, missing}.words());
    missing += missing_in(status);
    statuses.announce();
  }
  /// Release: whoever sees it also sees every record.
  void finish() noexcept { Memory::store(*finished, 1, std::memory_order_release); }

  BroadcastWriter<Memory> trades;
  BroadcastWriter<Memory> statuses;
  typename Memory::Word* finished;
  std::uint64_t missing = 0;
};

template <class Memory = detail::NativeMemory>
struct TapeReader {
  using Found = typename BroadcastReader<Memory>::Found;

  /// 0 while the tape is still being made.
  [[nodiscard]] static std::uint64_t magic_in(const typename Memory::Word& word) noexcept {
    return Memory::load(word, std::memory_order_acquire);
  }

  /// Each thing is looked at before those that were written before it.
  [[nodiscard]] std::optional<Subscriber::Event> next(bool publisher_has_gone) noexcept {
    const bool is_finished = Memory::load(*finished, std::memory_order_acquire) != 0;
    Trade trade;
    const Found of_trades = trades.peek(trade);
    if (of_trades == Found::lapped) [[unlikely]] {
      return Subscriber::Missed{.trades = trades.catch_up()};
    }
    for (Words words;;) {
      const Found of_statuses = statuses.peek(words);
      if (of_statuses == Found::lapped) [[unlikely]] {
        return Subscriber::Missed{.statuses = statuses.catch_up()};
      }
      if (of_statuses == Found::nothing) [[likely]] {
        break;
      }
      const auto placed = PlacedStatus::of(words);
      if (placed.trades_before > trades.position()) {
        break;
      }
      if (const Status status = take(placed);
          !is_loss(status.kind) || placed.trades_before >= first_trade) {
        return status;
      }
    }
    if (of_trades == Found::record) {
      trades.pop();
      return trade;
    }
    if (is_finished || publisher_has_gone) {
      return Subscriber::End{is_finished};
    }
    return std::nullopt;
  }

  /// Copies the trades that come next, and returns how many. It stops at any other event.
  [[nodiscard]] std::size_t peek_trades(std::span<Trade> room) const noexcept {
    BroadcastReader<Memory> ahead = trades;
    std::size_t count = 0;
    for (; count < room.size() && ahead.peek(room[count]) == Found::record; ahead.pop()) {
      // Close behind the writer, it would only take lines that are about to be written.
      if (++count > lookahead) {
        ahead.fetch_ahead();
      }
    }
    // A status is written before the trades that follow it, so it is looked for after them.
    if (Words words; count > 0) {
      if (const Found found = statuses.peek(words); found != Found::nothing) [[unlikely]] {
        const std::uint64_t before =
            found == Found::record ? PlacedStatus::of(words).trades_before : 0;
        count =
            std::min<std::uint64_t>(count, std::max(before, trades.position()) - trades.position());
      }
    }
    return count;
  }

  /// Gaps that were overwritten come as one, which has no feed and counts from 1.
  [[nodiscard]] Status take(const PlacedStatus& placed) noexcept {
    if (const std::uint64_t known = missing.value_or(placed.missing_before);
        known < placed.missing_before) {
      missing = placed.missing_before;
      return {.ts_recv = placed.status.ts_recv, .first = 1, .last = placed.missing_before - known};
    }
    missing = placed.missing_before + missing_in(placed.status);
    statuses.pop();
    return placed.status;
  }

  BroadcastReader<Memory> trades;
  BroadcastReader<Memory> statuses;
  const typename Memory::Word* finished;
  /// What the gaps so far lack. A reader that starts after the first trade learns it.
  std::optional<std::uint64_t> missing = 0;
  std::uint64_t first_trade = 0;  ///< Losses from before it are none of this reader's.
};

}  // namespace tapeline::feeds::shm
