#pragma once

#include <cstdint>
#include <memory>

#include "feeds/io/input/trade_schema.hpp"
#include "feeds/text/table/table_reader.hpp"

namespace tapeline::feeds {

/// Whether a table is one of quotes, levels or the NBBO, for a run that wants these kinds.
[[nodiscard]] bool holds_quotes(const TextTable& table, Kinds wanted);

/// Its columns must have the names that we write, but for those of its times and its symbol. The
/// table and the schema must outlive the reader.
[[nodiscard]] std::unique_ptr<TableReader<Trade>> open_quote_table(TextTable& table,
                                                                   std::uint32_t input,
                                                                   const TradeSchema& schema);

}  // namespace tapeline::feeds
