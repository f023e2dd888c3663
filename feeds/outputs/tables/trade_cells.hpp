#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/feeds/cells.hpp>

#include "feeds/outputs/sink/record_writer.hpp"

namespace tapeline::feeds {

/// The columns that a table of these records has, with the source column if it is wanted.
[[nodiscard]] std::vector<Column> columns_of(const RecordSchema& schema);

/// Spells each venue, symbol and conditions once, however many trades have it.
class NameSpeller {
 public:
  using Spell = std::function<std::string(std::string_view utf8)>;

  /// The names of one trade.
  struct Names {
    [[nodiscard]] std::string_view venue() const noexcept {
      return instrument.substr(0, venue_size);
    }
    [[nodiscard]] std::string_view symbol() const noexcept { return instrument.substr(symbol_at); }

    std::string_view instrument;  ///< The venue, what goes between them, and the symbol.
    std::size_t venue_size = 0;
    std::size_t symbol_at = 0;
    std::string_view conditions;
    std::uint32_t input = 0;
  };

  /// `names` must outlive it.
  NameSpeller(const NameTable& names, Spell spell, std::string between);

  /// Valid until it meets a new name.
  [[nodiscard]] Names of(const Trade& trade) {
    if (trade.instrument >= instruments_.size() || !instruments_[trade.instrument].is_known ||
        trade.conditions >= conditions_.size() || !conditions_[trade.conditions].is_known)
        [[unlikely]] {
      learn(trade);
    }
    const Spelled& instrument = instruments_[trade.instrument];
    return {text_of(instrument), instrument.venue_size, instrument.venue_size + between_.size(),
            text_of(conditions_[trade.conditions]), instrument.input};
  }

  /// Each of these fetches what the next will need, and the last what of() will.
  void prefetch_place(const Trade& trade) const noexcept {
    tapeline::detail::prefetch_ahead(instruments_.data(), trade.instrument);
  }
  void prefetch_text(const Trade& trade) const noexcept {
    if (trade.instrument < instruments_.size()) {
      const Spelled& instrument = instruments_[trade.instrument];
      tapeline::detail::prefetch_ahead(texts_.data(), instrument.offset);
      tapeline::detail::prefetch_ahead(texts_.data(), instrument.offset + instrument.size);
    }
  }

 private:
  struct Spelled {
    std::uint32_t offset = 0;  ///< In `texts_`.
    std::uint32_t size = 0;
    std::uint32_t venue_size = 0;
    std::uint32_t input : 31 = 0;
    bool is_known : 1 = false;
  };

  [[nodiscard]] std::string_view text_of(const Spelled& spelled) const noexcept {
    return {texts_.data() + spelled.offset, spelled.size};
  }
  [[gnu::cold]] void learn(const Trade& trade);
  [[nodiscard]] Spelled keep(std::string_view text);

  const NameTable* names_;
  Spell spell_;
  std::string between_;
  std::string texts_;
  std::vector<Spelled> instruments_;  // By number.
  std::vector<Spelled> conditions_;
};

}  // namespace tapeline::feeds
