#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {

/// Where two inputs carry one venue's book and only one has missed messages, what that one says is
/// a worse copy of what the other does. It allocates only for an instrument that it has never met.
class StaleCopies {
 public:
  /// The table must outlive it.
  explicit StaleCopies(const NameTable& names) noexcept : names_(&names) {}

  [[nodiscard]] static bool may_be_one(const Trade& record) noexcept {
    return !record.is_trade() && record.has(static_cast<TradeFlag>(QuoteFlag::stale));
  }

  /// For every quote, level and NBBO, in merged order: whether it is stale, while a stream of
  /// another input that has not ended has that book whole.
  [[nodiscard]] bool is_one(const Trade& record);
  /// For the records of stream_end.hpp: whether nothing further on needs this one.
  [[nodiscard]] bool absorbs(const Trade& record);

 private:
  static constexpr std::uint32_t unmet = ~std::uint32_t{0};

  struct Book {
    std::uint32_t twin = unmet;  ///< The next in the ring of instruments of its venue and symbol.
    std::uint8_t whole = 0;      ///< A bit for each kind of record.
  };
  struct Span {
    std::int64_t first = never;
    std::int64_t last = never;
  };

  [[nodiscard]] Book& book_of(std::uint32_t instrument, std::int64_t now);
  [[nodiscard]] Span& span_of(std::uint32_t instrument);
  [[nodiscard]] bool is_whole_elsewhere(std::uint32_t instrument, RecordTag kind, std::int64_t now,
                                        bool must_outlast);

  const NameTable* names_;
  std::vector<Book> books_;                                             // By instrument.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Span> spans_;       // By input and stream.
  std::unordered_multimap<std::string_view, std::uint32_t> by_symbol_;  // One for each venue.
};

}  // namespace tapeline::feeds
