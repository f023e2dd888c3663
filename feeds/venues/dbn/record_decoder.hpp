#pragma once

#include <cstdint>
#include <string_view>

#include "feeds/io/input/trade_outlet.hpp"
#include "feeds/venues/dbn/record.hpp"
#include "feeds/venues/dbn/symbology.hpp"

namespace tapeline::feeds::dbn {

/// Turns whole records into trades. They are in order of ts_recv, and that only within a symbol,
/// so it never promises progress.
class RecordDecoder {
 public:
  explicit RecordDecoder(TradeOutlet& outlet) noexcept : outlet_(&outlet), symbology_(outlet) {}

  /// The records from here on belong to new metadata.
  void begin_stream(Encoding encoding, DatedSymbols symbols);
  /// The record's bytes end where it does.
  void decode(Record record, std::uint64_t offset);
  void finish();

 private:
  void decode_trade(Record record, const TradeLayout& layout, std::uint64_t offset);
  void decode_mapping(Record record, std::uint64_t offset);
  void note_error(Record record, std::uint64_t offset);
  [[nodiscard]] unsigned version_of(Record record) const noexcept;
  /// Rejects it if it is not.
  [[nodiscard]] bool is_long_enough(Record record, std::uint64_t offset);
  [[gnu::cold]] void reject(Record record, std::uint64_t offset, std::string_view fault);

  TradeOutlet* outlet_;
  Encoding encoding_;
  Symbology symbology_;
  std::uint32_t part_ = 0;  // Of files that were joined.
  std::uint64_t unnamed_ = 0;
};

}  // namespace tapeline::feeds::dbn
