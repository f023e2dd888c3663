#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <tapeline/feeds/feed_books.hpp>

#include "feeds/io/input/index_table.hpp"
#include "feeds/venues/pillar/directory.hpp"
#include "feeds/venues/pillar/message.hpp"
#include "feeds/venues/pillar/source_clock.hpp"

namespace tapeline::feeds::pillar {

/// Keeps the books of the Integrated feed, and the quotes of the BBO feed. Each message is an
/// event. A symbol with no mapping has no price scale, and so no book.
class Depth {
 public:
  /// The run must want books. The other two must outlive it.
  Depth(FeedStream stream, Directory& directory, SourceClock& clock)
      : stream_(stream),
        books_(stream.books()),
        directory_(&directory),
        clock_(&clock),
        symbols_(stream.memory()) {}

  /// For any message that has a header, after the directory and the clock have had it.
  void apply(const Message& message);
  void prefetch(std::string_view message) noexcept;

  /// The directory has forgotten some mappings.
  void forget_symbols() { symbols_ = IndexTable<Symbol>(stream_.memory()); }

 private:
  struct Symbol {
    std::int64_t price_unit = 0;  // 0 until its book is open.
    FeedBooks::Id book{};
    bool has_missed_orders = false;  // They came before its mapping.
  };

  /// Null if it has no mapping.
  [[nodiscard]] const Symbol* symbol_at(std::uint32_t index);
  void apply_order(const Message& message, const Symbol& symbol);
  void apply_quote(const Message& message, const Symbol& symbol);
  void apply_to_symbol(const Message& message);
  void apply_short(const Message& message);

  FeedStream stream_;
  FeedBooks* books_;
  Directory* directory_;
  SourceClock* clock_;
  IndexTable<Symbol> symbols_;
  bool has_met_unmapped_ = false;
};

}  // namespace tapeline::feeds::pillar
