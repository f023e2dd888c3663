#pragma once

// What the two forms of NYSE's symbol file share.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "feeds/venues/pillar/directory.hpp"

namespace tapeline::feeds::pillar {

/// Places in a SymbolEntry.
struct SymbolField {
  static constexpr std::size_t symbol = 0;
  static constexpr std::size_t index = 1;
  static constexpr std::size_t price_scale = 2;
  // These two may be empty.
  static constexpr std::size_t partition = 3;
  static constexpr std::size_t market = 4;  ///< That the file is for, and not where it is listed.
  static constexpr std::size_t count = 5;
};

/// The text of one symbol's fields.
using SymbolEntry = std::array<std::string_view, SymbolField::count>;

/// The SymbolField that a column or an element of this name holds.
[[nodiscard]] std::optional<std::size_t> symbol_field_named(std::string_view name);

[[nodiscard]] std::string_view without_byte_order_mark(std::string_view text) noexcept;

/// Checks and gathers the entries of one file. Every fault is a FeedError.
class SymbolList {
 public:
  explicit SymbolList(std::string name) noexcept : name_(std::move(name)) {}

  void add(const SymbolEntry& entry, std::uint64_t line);
  /// `cause` is a clause with no stop.
  [[noreturn]] void refuse(std::uint64_t line, std::string_view cause) const;
  [[nodiscard]] std::map<std::uint32_t, Mapping> mappings() &&;

 private:
  [[nodiscard]] std::uint32_t number_in(std::string_view text, std::string_view what,
                                        std::uint32_t most, std::uint64_t line) const;

  std::string name_;
  std::map<std::uint32_t, Mapping> mappings_;
  std::map<std::uint32_t, std::uint64_t> first_lines_;
};

void read_symbol_lines(std::string_view text, SymbolList& list);
void read_symbol_xml(std::string_view text, SymbolList& list);

}  // namespace tapeline::feeds::pillar
