#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory_resource>
#include <optional>
#include <vector>

#include <tapeline/core/trade.hpp>
#include <tapeline/feeds/feed_stream.hpp>

namespace tapeline::feeds {

class SpillFile;

/// The prices and sizes of one stream's trades, for a feed whose cancels give only an id.
///
/// Cancels are rare, so a trade is only appended, and a cancel searches back through the blocks
/// whose ids span its own. The older blocks of a file go to disk. A live run forgets them.
///
/// Threads: its decoder's.
class TradeLog {
 public:
  /// What an id is unique within: the venue's number for a symbol, and a day or a market.
  struct Scope {
    std::uint32_t symbol = 0;
    std::uint16_t part = 0;
  };
  /// A cancel's Scope::symbol, if the feed's ids are unique across symbols and it gives no other.
  static constexpr std::uint32_t any_symbol = std::numeric_limits<std::uint32_t>::max();

  explicit TradeLog(FeedStream stream);
  TradeLog(const TradeLog&) = delete;
  TradeLog& operator=(const TradeLog&) = delete;
  ~TradeLog() { clear(); }

  /// Throws FeedError if the disk is full.
  void remember(const Trade& trade, Scope scope) {
    if (held_.empty() || held_.back().entries.size() == block_size) [[unlikely]] {
      start_block();
    }
    Block& block = held_.back();
    block.ids = {std::min(block.ids.lowest, trade.trade_id),
                 std::max(block.ids.highest, trade.trade_id)};
    block.entries.push_back({trade.trade_id, trade.price, trade.size, scope.symbol, scope.part,
                             !trade.has(TradeFlag::no_price)});
  }
  /// Makes `cancel`, which has its trade's id, a cancel with as much of that trade's price and size
  /// as is known. A trade gives them only once, so that a sum does not lose its size twice.
  /// Returns the Scope::symbol that the trade was remembered with, if it was found.
  std::optional<std::uint32_t> complete(Trade& cancel, Scope scope);
  /// For a new session, whose ids begin again.
  void clear() noexcept;

 private:
  static constexpr std::size_t block_size = 4096;

  struct Entry {
    std::uint64_t id = 0;
    std::int64_t price = 0;
    std::int64_t size = 0;
    std::uint32_t symbol = 0;
    std::uint16_t part = 0;
    bool has_price = false;
    bool is_cancelled = false;

    [[nodiscard]] bool stands_as(std::uint64_t trade_id, Scope scope) const noexcept {
      return id == trade_id && (symbol == scope.symbol || scope.symbol == any_symbol) &&
             part == scope.part && !is_cancelled;
    }
  };
  struct Ids {
    std::uint64_t lowest = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t highest = 0;

    [[nodiscard]] bool span(std::uint64_t id) const noexcept {
      return id >= lowest && id <= highest;
    }
  };
  struct Block {
    std::pmr::vector<Entry> entries;
    Ids ids{};
  };
  struct SpilledBlock {
    std::uint64_t offset = 0;
    Ids ids{};
    bool is_sorted = false;
  };

  void start_block();
  [[nodiscard]] std::optional<Entry> take(std::uint64_t id, Scope scope);
  [[nodiscard]] std::optional<Entry> take_from(SpilledBlock& block, std::uint64_t id, Scope scope);

  SpillFile* file_;               // Null in a live run.
  std::pmr::vector<Block> held_;  // Both are oldest first.
  std::vector<SpilledBlock> spilled_;
};

}  // namespace tapeline::feeds
