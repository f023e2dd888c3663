#include "feeds/outputs/tables/as_rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "feeds/outputs/tables/numerals.hpp"
#include "feeds/outputs/tables/reject_log.hpp"
#include "feeds/outputs/tables/row_maker.hpp"
#include "feeds/outputs/tables/spelling.hpp"
#include "feeds/outputs/tables/trade_line.hpp"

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

void spell(const Bar& bar, std::string& line) {
  std::array<char, 6 * (numeral_room + 1)> numbers{};
  line.assign(numbers.data(), put_signed(numbers.data(), bar.time))
      .append(",")
      .append(as_csv_field(bar.symbol));
  char* out = numbers.data();
  for (const std::int64_t price : {bar.open, bar.high, bar.low, bar.close}) {
    *out++ = ',';
    out = put_decimal<Trade::price_scale>(out, price);
  }
  *out++ = ',';
  out = put_decimal<Trade::size_scale>(out, bar.volume);
  *out++ = ',';
  line.append(numbers.data(),
              bar.volume == 0 ? out : put_decimal<Trade::price_scale>(out, bar.vwap));
}

}  // namespace

std::vector<Column> bar_columns() {
  using enum Column::Type;
  return {{"time", time},  {"symbol", text},  {"open", number},   {"high", number},
          {"low", number}, {"close", number}, {"volume", number}, {"vwap", number}};
}

std::unique_ptr<Operator<Bar, Row>> make_bar_rows() {
  return as_rows<Bar>([line = std::string()](const Bar& bar, RowMaker& maker) mutable {
    spell(bar, line);
    Row row = maker.row_of(line.append(bar.symbol), bar.time);
    row.long_key_size = static_cast<std::uint32_t>(bar.symbol.size());
    row.size -= row.long_key_size;
    return row;
  });
}

std::unique_ptr<Operator<Rejected<Trade>, Row>> make_rejected_rows(std::vector<std::string> inputs,
                                                                   const NameTable& names) {
  return as_rows<Rejected<Trade>>([inputs = std::move(inputs), speller = TradeSpeller(names)](
                                      const Rejected<Trade>& rejected, RowMaker& maker) mutable {
    const TradeLine line = speller.line_of(rejected.value);
    return maker.row_of(reject_line(inputs.at(line.input), 0, rejected.reason, line.text()));
  });
}

std::unique_ptr<Operator<Rejected<Row>, Row>> make_rejected_rows(std::vector<std::string> inputs) {
  return as_rows<Rejected<Row>>(
      [inputs = std::move(inputs)](const Rejected<Row>& rejected, RowMaker& maker) {
        const Row& row = rejected.value;
        const Row made =
            maker.row_of(reject_line(inputs.at(row.input), row.line, rejected.reason, row.text()));
        RecordTraits<Row>::discard(row);
        return made;
      });
}

}  // namespace tapeline::feeds
