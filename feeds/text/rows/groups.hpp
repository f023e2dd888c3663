#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// Numbers the groups of a merge from 0, by their whole text, so that no two can collide.
///
/// Threads: any. It takes a lock, which a Grouper needs only the first time it meets a group.
class GroupTable {
 public:
  explicit GroupTable(std::vector<std::size_t> columns) : columns_(std::move(columns)) {}

  [[nodiscard]] const std::vector<std::size_t>& columns() const noexcept { return columns_; }
  /// The group's number, and a copy of its text that lives as long as the table.
  std::pair<std::string_view, std::uint32_t> intern(const std::string& text);

 private:
  std::vector<std::size_t> columns_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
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
  std::unordered_map<std::string_view, std::uint32_t> known_;
};

}  // namespace tapeline::feeds
