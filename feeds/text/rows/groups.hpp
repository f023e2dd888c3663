#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// Numbers the groups of a merge from 0, by their whole text, so that no two can collide.
///
/// Threads: any. Only a new group takes a lock, so the inputs need no copies of the table.
class GroupTable {
 public:
  explicit GroupTable(std::vector<std::size_t> columns);

  [[nodiscard]] const std::vector<std::size_t>& columns() const noexcept { return columns_; }
  [[nodiscard]] std::uint32_t number_of(std::string_view text);

 private:
  struct Group {
    std::string text;
    std::uint32_t number = 0;
  };
  /// Open addressing, at most half full.
  using Index = std::vector<std::atomic<const Group*>>;

  [[nodiscard]] static const Group* find(const Index& index, std::string_view text) noexcept;
  static void insert(Index& index, const Group& group) noexcept;
  const Group& add(std::string_view text);

  std::vector<std::size_t> columns_;
  std::mutex mutex_;
  std::deque<Group> groups_;
  std::deque<Index> indexes_;  // An outgrown one is kept, since a thread may still be reading it.
  std::atomic<const Index*> newest_;
};

/// Finds the groups of one input's rows.
class Grouper {
 public:
  explicit Grouper(GroupTable& table) noexcept : table_(&table) {}

  /// Of the input's current row. `places` has the input's column for each of the output's.
  [[nodiscard]] std::uint32_t group_of(const TextTable& input, std::span<const std::size_t> places);

 private:
  GroupTable* table_;
  std::string text_;
};

}  // namespace tapeline::feeds
