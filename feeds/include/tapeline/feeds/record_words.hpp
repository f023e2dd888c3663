#pragma once

// The words for the fields that a record holds as bits. Each takes a record of any kind.

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include <tapeline/core/quote.hpp>
#include <tapeline/feeds/words.hpp>

namespace tapeline::feeds {

/// Those of a table of the first of these kinds.
[[nodiscard]] std::span<const std::string_view> column_names(Kinds kinds) noexcept;

/// Of a record that is no trade.
[[nodiscard]] constexpr QuoteFlags quote_flags_in(const Trade& record) noexcept {
  if (record.tag() == RecordTag::level) {
    return level_in(record).flags;
  }
  return record.tag() == RecordTag::nbbo ? nbbo_in(record).flags : quote_in(record).flags;
}

/// Such as "late|gap". The first call of each of these allocates.
[[nodiscard]] std::string_view flags_text(const Trade& record);
[[nodiscard]] std::string_view flags_text(QuoteFlags flags);

/// Only trades and levels have a side.
[[nodiscard]] constexpr std::string_view side_word(const Trade& record) noexcept {
  const bool has_side = record.is_trade() || record.tag() == RecordTag::level;
  return side_words[has_side ? static_cast<std::size_t>(record.side()) : 0];
}

inline constexpr std::array<std::string_view, 7> record_kind_words{
    kind_words[0], kind_words[1], kind_words[2], kind_words[3], "quote", "level", "nbbo"};

[[nodiscard]] constexpr std::string_view kind_word(const Trade& record) noexcept {
  if (record.is_trade()) {
    return kind_words[static_cast<std::size_t>(record.kind())];
  }
  if (record.tag() == RecordTag::level) {
    return "level";
  }
  return record.tag() == RecordTag::nbbo ? "nbbo" : "quote";
}

}  // namespace tapeline::feeds
