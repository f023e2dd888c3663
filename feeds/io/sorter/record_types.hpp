#pragma once

// What the window and the whole sort need to know about each type of record.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <tapeline/core/trade.hpp>

#include "feeds/io/input/row.hpp"
#include "feeds/io/sorter/sort_key.hpp"
#include "feeds/io/sorter/stored_record.hpp"

namespace tapeline::feeds {

class TradeType {
 public:
  using Record = Trade;
  static constexpr bool has_text = false;

  explicit TradeType(std::int64_t Trade::* key) noexcept : key_(key) {}

  [[nodiscard]] SortKey key(const Trade& trade) const noexcept { return {trade.*key_}; }
  [[nodiscard]] static std::size_t text_size(const Trade& /*trade*/) noexcept { return 0; }
  [[nodiscard]] static std::uint64_t line(const Trade& /*trade*/) noexcept { return 0; }
  static void release(std::span<const Trade> /*trades*/) noexcept {}

  [[nodiscard]] StoredRecord::Header header(const Trade& trade) const noexcept {
    return {trade.*key_, sizeof trade, 0};
  }
  static void store(const Trade& trade, char* body) noexcept {
    std::memcpy(body, &trade, sizeof trade);
  }
  static void load(StoredRecord record, Trade& trade) noexcept {
    std::memcpy(&trade, record.body(), sizeof trade);
  }

 private:
  std::int64_t Trade::* key_;
};

/// It owns the blocks of the rows that it copies or loads, so it must outlive those.
class RowType {
 public:
  using Record = Row;
  static constexpr bool has_text = true;

  explicit RowType(std::size_t block_size) : pool_(block_size) {}

  [[nodiscard]] static SortKey key(const Row& row) noexcept { return {row.key, row.long_key()}; }
  /// With the long key.
  [[nodiscard]] static std::size_t text_size(const Row& row) noexcept {
    return std::size_t{row.size} + row.long_key_size;
  }
  [[nodiscard]] static std::uint64_t line(const Row& row) noexcept { return row.line; }
  static void release(std::span<const Row> rows) noexcept {
    while (!rows.empty()) {
      Block* const block = rows.front().block;
      std::size_t count = 1;
      while (count < rows.size() && rows[count].block == block) {
        ++count;
      }
      block->release(count);
      rows = rows.subspan(count);
    }
  }

  /// Moves the row's text to a block of this object's, and lets go of the one it was in.
  void copy_out(Row& row) {
    Block* const original = row.block;
    give_text(row, row.bytes);
    original->release();
  }

  [[nodiscard]] static StoredRecord::Header header(const Row& row) noexcept {
    return {row.key, static_cast<std::uint32_t>(sizeof(Source) + text_size(row)),
            row.long_key_size};
  }
  static void store(const Row& row, char* body) noexcept {
    const Source source{row.line, row.input, row.group};
    std::memcpy(body, &source, sizeof source);
    std::copy_n(row.bytes, text_size(row), body + sizeof source);
  }
  void load(StoredRecord record, Row& row) {
    const StoredRecord::Header head = record.header();
    Source source{};
    std::memcpy(&source, record.body(), sizeof source);
    row.key = head.key;
    row.size = static_cast<std::uint32_t>(head.body_size - sizeof source - head.long_key_size);
    row.long_key_size = head.long_key_size;
    row.line = source.line;
    row.input = source.input;
    row.group = source.group;
    give_text(row, record.body() + sizeof source);
  }

 private:
  struct Source {
    std::uint64_t line;
    std::uint32_t input;
    std::uint32_t group;
  };

  void give_text(Row& row, const char* text) {
    const std::size_t size = text_size(row);
    // Not `<`: a row with no text needs a block too.
    if (lease_.capacity() - used_ <= size) [[unlikely]] {
      lease_ = BlockLease(pool_, size);
      used_ = 0;
    }
    char* const place = lease_.data() + used_;
    std::copy_n(text, size, place);
    used_ += size;
    row.bytes = place;
    row.block = lease_.lend();
  }

  BlockPool pool_;
  BlockLease lease_;
  std::size_t used_ = 0;
};

}  // namespace tapeline::feeds
