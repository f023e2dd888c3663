#include "feeds/venues/dbn/record_decoder.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

namespace tapeline::feeds::dbn {
namespace {

constexpr unsigned gap_flag = 0x04;

/// Returns what is wrong with them, if anything.
std::string_view set_times(Trade& trade, std::uint64_t event, std::uint64_t received) noexcept {
  const bool has_event = event != unset_time;
  const bool has_received = received != unset_time;
  if (!has_event && !has_received) {
    return "no time";
  }
  trade.ts_event = static_cast<std::int64_t>(has_event ? event : received);
  trade.set(TradeFlag::time_inferred, !has_event);
  trade.ts_recv = has_received ? static_cast<std::int64_t>(received) : 0;
  trade.set_known(TradeField::ts_recv, has_received);
  return trade.ts_event < 0 || trade.ts_recv < 0 ? "a time after the year 2262" : "";
}

}  // namespace

void RecordDecoder::begin_stream(Encoding encoding, DatedSymbols symbols) {
  encoding_ = encoding;
  ++part_;
  has_met_orders_ = false;
  symbology_ = Symbology(*outlet_, std::move(symbols));
}

void RecordDecoder::decode(Record record, std::uint64_t offset) {
  const Type type = record.type();
  const TradeLayout* const for_books = depth_ ? book_layout_of(type) : nullptr;
  if (const TradeLayout* const layout = trade_layout_of(type)) [[likely]] {
    decode_trade(record, *layout, offset);
  } else if (type == Type::mapping) {
    decode_mapping(record, offset);
  } else if (type == Type::error) {
    note_error(record, offset);
  }
  if (for_books != nullptr) {
    keep_book(record, *for_books);
  }
}

void RecordDecoder::keep_book(Record record, const TradeLayout& layout) {
  Trade times;
  if (record.bytes.size() < size_of(record.type(), version_of(record)) ||
      !set_times(times, record.ts_event(), record.at<std::uint64_t>(layout.ts_recv)).empty())
      [[unlikely]] {
    outlet_->lose_track();
    return;
  }
  if (record.type() == Type::mbo && !std::exchange(has_met_orders_, true) &&
      !encoding_.starts_at_midnight) {
    outlet_->lose_track();
  }
  depth_.value().apply(record, layout, times, identify(record, times));
}

// Each schema that a recording subscribed to has every trade, and so is a stream of its own.
Symbology::Found RecordDecoder::identify(Record record, const Trade& times) {
  const std::uint32_t stream = (part_ << 8U) | static_cast<std::uint8_t>(record.type());
  return symbology_.find(record.instrument_id(), record.publisher(), stream,
                         times.knows(TradeField::ts_recv) ? times.ts_recv : times.ts_event);
}

void RecordDecoder::finish() {
  if (unnamed_ > 0) {
    outlet_->input().findings.note(fmt::format(
        "{} no symbol, as the file maps none to the instrument id on that date. Ask Databento for "
        "the data by symbol, and keep its metadata.",
        unnamed_ == 1 ? "1 trade has" : fmt::format("{} trades have", unnamed_)));
  }
}

void RecordDecoder::decode_trade(Record record, const TradeLayout& layout, std::uint64_t offset) {
  if (!is_long_enough(record, offset)) [[unlikely]] {
    return;
  }
  if ((record.at<std::uint8_t>(layout.flags) & gap_flag) != 0) [[unlikely]] {
    outlet_->flag_gap();
  }
  // A fill, F, repeats the shares of a T from the side of the resting order.
  if (record.type() != Type::trade && record.bytes[layout.action] != 'T') {
    return;
  }
  // With no checksum, this is what keeps bytes that only begin like a trade off the tape.
  const char side = record.bytes[layout.side];
  if (side != 'A' && side != 'B' && side != 'N') [[unlikely]] {
    reject(record, offset, "a side that is not A, B or N");
    return;
  }
  Trade trade;
  const std::string_view fault =
      set_times(trade, record.ts_event(), record.at<std::uint64_t>(layout.ts_recv));
  if (!fault.empty()) [[unlikely]] {
    reject(record, offset, fault);
    return;
  }
  static_assert(Trade::price_scale == 1'000'000'000, "DBN's prices have nine decimals");
  const auto price = record.at<std::int64_t>(layout.price);
  trade.price = price != unset_price ? price : 0;
  trade.set(TradeFlag::no_price, price == unset_price);
  const auto size = record.at<std::uint32_t>(layout.size);
  trade.size = size != unset_size ? size * Trade::size_scale : 0;
  trade.set_known(TradeField::size, size != unset_size);
  trade.seq = layout.sequence != 0 ? record.at<std::uint32_t>(layout.sequence) : 0;
  trade.set_known(TradeField::seq, layout.sequence != 0);
  trade.set_known(TradeField::trade_id, false);
  trade.set_side(side_lettered(side));

  const Symbology::Found found = identify(record, trade);
  trade.instrument = found.instrument;
  if (!found.has_symbol) [[unlikely]] {
    trade.set(TradeFlag::no_symbol);
    ++unnamed_;
  }
  outlet_->emit(trade);
}

void RecordDecoder::decode_mapping(Record record, std::uint64_t offset) {
  std::string_view symbol;
  if (is_long_enough(record, offset)) {
    const bool is_first = version_of(record) == 1;
    const std::size_t width = is_first ? 22 : 71;
    const std::string_view input = wire::text(record.bytes, is_first ? 16 : 17, width);
    const std::string_view output = wire::text(record.bytes, is_first ? 38 : 89, width);
    // The input may stand for many instruments, as ES.FUT does. The output may be just the id.
    symbol = output.empty() || output == std::to_string(record.instrument_id()) ? input : output;
  }
  // Even if it cannot be read, it shows that the id's earlier symbol may no longer hold.
  symbology_.rename(record.instrument_id(), symbol);
}

void RecordDecoder::note_error(Record record, std::uint64_t offset) {
  std::string text(wire::text(record.bytes, header_size, version_of(record) == 1 ? 64 : 302));
  std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  outlet_->input().findings.note(
      at_byte(offset),
      fmt::format("Databento reported an error: '{}'. Check that the data is complete.", text));
}

unsigned RecordDecoder::version_of(Record record) const noexcept {
  if (encoding_.version != 0) {
    return encoding_.version;
  }
  return record.bytes.size() <= size_of(record.type(), 1) + ts_out_size ? 1 : latest_version;
}

bool RecordDecoder::is_long_enough(Record record, std::uint64_t offset) {
  const std::size_t least = size_of(record.type(), version_of(record));
  if (record.bytes.size() >= least) [[likely]] {
    return true;
  }
  reject(record, offset, fmt::format("{} of its {} bytes", record.bytes.size(), least));
  return false;
}

void RecordDecoder::reject(Record record, std::uint64_t offset, std::string_view fault) {
  outlet_->reject(outlet_->input(), offset,
                  fmt::format("a DBN record of type 0x{:02X} has {}.",
                              static_cast<unsigned>(record.type()), fault),
                  record.bytes);
}

}  // namespace tapeline::feeds::dbn
