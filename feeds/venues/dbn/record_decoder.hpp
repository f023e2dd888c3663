#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/input/trade_outlet.hpp"
#include "feeds/venues/dbn/depth.hpp"
#include "feeds/venues/dbn/record.hpp"
#include "feeds/venues/dbn/symbology.hpp"

namespace tapeline::feeds::dbn {

/// Turns whole records into trades and books. They are in order of ts_recv, and that only within a
/// symbol, so it never promises progress.
class RecordDecoder {
 public:
  explicit RecordDecoder(TradeOutlet& outlet) : outlet_(&outlet), symbology_(outlet) {
    if (outlet.books() != nullptr) {
      depth_.emplace(outlet);
    }
  }

  /// The records from here on belong to new metadata.
  void begin_stream(Encoding encoding, DatedSymbols symbols);
  /// The record's bytes end where it does.
  void decode(Record record, std::uint64_t offset);
  void finish();

 private:
  void decode_trade(Record record, const TradeLayout& layout, std::uint64_t offset);
  void keep_book(Record record, const TradeLayout& layout);
  [[nodiscard]] Symbology::Found identify(Record record, const Trade& times);
  void decode_mapping(Record record, std::uint64_t offset);
  void note_error(Record record, std::uint64_t offset);
  [[nodiscard]] unsigned version_of(Record record) const noexcept;
  /// Rejects it if it is not.
  [[nodiscard]] bool is_long_enough(Record record, std::uint64_t offset);
  [[gnu::cold]] void reject(Record record, std::uint64_t offset, std::string_view fault);

  TradeOutlet* outlet_;
  Encoding encoding_;
  bool has_met_orders_ = false;  // Since the last metadata.
  Symbology symbology_;
  std::optional<Depth> depth_;
  std::uint32_t part_ = 0;  // Of files that were joined.
  std::uint64_t unnamed_ = 0;
};

}  // namespace tapeline::feeds::dbn
