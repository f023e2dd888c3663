#pragma once

#include <functional>
#include <memory>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/trade_schema.hpp"
#include "feeds/text/table/table_reader.hpp"

namespace tapeline::feeds {

/// Whether these are the columns of NYSE's Daily TAQ trade file, or of WRDS's copy of it.
[[nodiscard]] bool is_taq(const TableHead& head);
/// The same for its quote files.
[[nodiscard]] bool is_taq_of_quotes(const TableHead& head);

/// What the reader of a TAQ table is made from. All must outlive it.
struct TaqSetup {
  FeedInput* input = nullptr;
  TextTable* table = nullptr;
  const TradeSchema* schema = nullptr;
  /// Another copy of the text, for a date that only the trailer has. Empty for a pipe.
  std::function<std::unique_ptr<ByteStream>()> reopen{};
};

[[nodiscard]] std::unique_ptr<TableReader<Trade>> open_taq(TaqSetup setup);

}  // namespace tapeline::feeds
