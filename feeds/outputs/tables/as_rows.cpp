#include "feeds/outputs/tables/as_rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "feeds/io/bytes/utf8.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/row_cells.hpp"
#include "feeds/outputs/tables/numerals.hpp"
#include "feeds/outputs/tables/row_maker.hpp"
#include "feeds/outputs/tables/table_syntax.hpp"

namespace tapeline::feeds {
namespace {

/// `Make` gives the Row for a record, from a RowMaker.
template <class In, class Make>
class AsRows final : public Operator<In, Row> {
 public:
  explicit AsRows(Make make) : make_(std::move(make)) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<In>> batch,
                   Output<Row>& output) override {
    batch = batch.first(std::min(batch.size(), output.room()));
    for (const Item<In>& item : batch) {
      output.emit(make_(item.value, maker_), item.stamp);
    }
    return batch.size();
  }

 private:
  Make make_;
  RowMaker maker_;
};

template <class In, class Make>
std::unique_ptr<Operator<In, Row>> as_rows(Make make) {
  return std::make_unique<AsRows<In, Make>>(std::move(make));
}

std::string bar_cells(const Bar& bar) {
  std::string cells;
  std::array<char, 2 * numeral_room> digits{};
  const auto pack = [&](const char* end) { pack_cell(cells, {digits.data(), end}); };
  pack(put_signed(digits.data(), bar.time));
  pack_cell(cells, as_utf8(bar.symbol));
  for (const std::int64_t price : {bar.open, bar.high, bar.low, bar.close}) {
    pack(bar.has_prices ? put_decimal<Trade::price_scale>(digits.data(), price) : digits.data());
  }
  pack(put_decimal<Trade::size_scale>(digits.data(), bar.volume));
  pack(bar.volume == 0 ? digits.data() : put_decimal<Trade::price_scale>(digits.data(), bar.vwap));
  return cells;
}

/// With no line end.
template <class T>
std::string csv_of(const T& record, TableSyntax& syntax) {
  const Item<T> item(record);
  TextBuffer line;
  syntax.put(std::span(&item, 1), line, 1);
  return std::string(line.text().substr(0, line.text().size() - 1));
}

}  // namespace

std::vector<Column> bar_columns() {
  using enum Column::Type;
  return {{"time", time},  {"symbol", text},  {"open", number},   {"high", number},
          {"low", number}, {"close", number}, {"volume", number}, {"vwap", number}};
}

std::unique_ptr<Operator<Bar, Row>> make_bar_rows() {
  return as_rows<Bar>([](const Bar& bar, RowMaker& maker) {
    Row row = maker.row_of(bar_cells(bar).append(bar.symbol), bar.time);
    row.long_key_size = static_cast<std::uint32_t>(bar.symbol.size());
    row.size -= row.long_key_size;
    return row;
  });
}

std::vector<Column> reject_columns() {
  using enum Column::Type;
  return {{"input", text}, {"line", number}, {"reason", text}, {"record", text}};
}

std::string reject_cells(std::string_view input, std::uint64_t line, std::string_view reason,
                         std::string_view record) {
  std::string cells;
  pack_cell(cells, as_utf8(input));
  pack_cell(cells, line == 0 ? std::string() : std::to_string(line));
  pack_cell(cells, as_utf8(Diagnostic(std::string(reason)).text()));
  pack_cell(cells, as_utf8(record));
  return cells;
}

std::unique_ptr<Operator<Rejected<Trade>, Row>> make_rejected_trades(RecordSchema schema) {
  // Each record keeps its own columns, and a trade is rejected without its quote.
  schema.kinds = {.trades = true, .quotes = true, .levels = true, .nbbo = true};
  return as_rows<Rejected<Trade>>([schema, syntax = TableSyntax(schema, {})](
                                      const Rejected<Trade>& rejected, RowMaker& maker) mutable {
    const std::uint32_t input = schema.names->instrument(rejected.value.instrument).input;
    return maker.row_of(
        reject_cells(schema.inputs.at(input), 0, rejected.reason, csv_of(rejected.value, syntax)));
  });
}

std::unique_ptr<Operator<Rejected<Row>, Row>> make_rejected_rows(const RecordSchema& schema) {
  return as_rows<Rejected<Row>>([inputs = schema.inputs, syntax = TableSyntax(schema, {})](
                                    const Rejected<Row>& rejected, RowMaker& maker) mutable {
    const Row& row = rejected.value;
    const Row made = maker.row_of(reject_cells(inputs.at(row.input), row.line, rejected.reason,
                                               row.size == 0 ? "" : csv_of(row, syntax)));
    RecordTraits<Row>::discard(row);
    return made;
  });
}

std::unique_ptr<Operator<Rejected<Row>, Row>> make_rejected_packets(
    const RecordSchema& schema, std::string_view (*bytes_of)(const Row&)) {
  return as_rows<Rejected<Row>>([inputs = schema.inputs, bytes_of](const Rejected<Row>& rejected,
                                                                   RowMaker& maker) {
    const Row& packet = rejected.value;
    const std::string reason = at_byte(packet.line).append(": ").append(rejected.reason);
    const Row made =
        maker.row_of(reject_cells(inputs.at(packet.input), 0, reason, in_hex(bytes_of(packet))));
    RecordTraits<Row>::discard(packet);
    return made;
  });
}

}  // namespace tapeline::feeds
