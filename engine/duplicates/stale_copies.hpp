#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>

namespace tapeline::feeds {

/// Where two inputs carry one venue's book and only one has missed messages, what that one says is
/// a worse copy of what the other does. It allocates only for an instrument that it has never met.
class StaleCopies {
 public:
  /// The table must outlive it.
  explicit StaleCopies(const NameTable& names) noexcept : names_(&names) {}

  [[nodiscard]] static bool may_be_one(const Trade& record) noexcept {
    return record.tag() >= RecordTag::quote &&
           (record.has(static_cast<TradeFlag>(QuoteFlag::stale)) ||
            record.tag() > RecordTag::round_lot_quote);
  }

  /// For every record but a trade or a loss, in merged order: whether it is stale or the last of
  /// its input, while another input that is still going has that book whole.
  [[nodiscard]] bool is_one(const Trade& record, const Instrument& named);

 private:
  static constexpr std::uint32_t unmet = ~std::uint32_t{0};

  struct Book {
    std::uint32_t twin = unmet;  ///< The next in the ring of instruments of its venue and symbol.
    std::uint8_t whole = 0;      ///< A bit for each kind of record.
  };

  void meet(std::uint32_t instrument, const Instrument& named);

  const NameTable* names_;
  std::vector<Book> books_;                                             // By instrument.
  std::vector<std::int64_t> latest_;                                    // By input.
  std::unordered_multimap<std::string_view, std::uint32_t> by_symbol_;  // One for each venue.
};

}  // namespace tapeline::feeds
