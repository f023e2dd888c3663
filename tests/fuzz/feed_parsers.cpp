#include <array>

#include "engine/inputs/input_format.hpp"
#include "feeds/feed_rig.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/nats/assembler.hpp"
#include "feeds/outputs/tape/block_header.hpp"
#include "feeds/outputs/tape/tape_reader.hpp"
#include "feeds/text/expressions/expression.hpp"
#include "feeds/text/rows/row_reader.hpp"
#include "feeds/text/taq/taq_reader.hpp"
#include "feeds/text/trades/quote_reader.hpp"
#include "feeds/text/trades/trade_reader.hpp"
#include "feeds/venues/pillar/symbol_list.hpp"
#include "feeds/wire/capture/packet_rows.hpp"
#include "feeds/wire/live/live_stream.hpp"
#include "fuzz/parsers.hpp"

namespace tapeline::fuzz {
namespace {

using namespace feeds;

constexpr std::chrono::sys_days some_day{std::chrono::days(20'521)};
// A few compressed bytes can hold more rows than there is time for.
constexpr std::size_t most_records = 20'000;

constexpr Kinds all_kinds{true, true, true, true};

struct Rig : testing::FeedRig {
  Rig(std::string_view all_bytes, Lines& found, Kinds kinds = {})
      : bytes(all_bytes), records(&found) {
    input.options.date = some_day;
    schema.kinds = kinds;
  }

  [[nodiscard]] std::unique_ptr<ByteStream> stream() const {
    // Small reads put the seams of buffers inside records.
    return decompressed(std::make_unique<testing::MemoryStream>(std::string(bytes), 61), "input",
                        512);
  }

  void drain(InputReader<Trade>& reader) {
    std::array<Trade, 7> batch;
    for (Read got;
         records->size() < most_records && (got = reader.read(batch)).flow != Flow::end;) {
      for (const Trade& trade : std::span(batch).first(got.size)) {
        records->push_back(line_of(trade));
      }
    }
  }
  void drain(InputReader<Row>& reader) const {
    std::array<Row, 7> batch;
    for (Read got;
         records->size() < most_records && (got = reader.read(batch)).flow != Flow::end;) {
      for (const Row& row : std::span(batch).first(got.size)) {
        records->emplace_back(row.text()).append(row.long_key());
        RecordTraits<Row>::discard(row);
      }
    }
  }

  void read_capture() {
    ByteWindow packets(stream(), pool);
    InterfaceTable interfaces;
    drain(*open_packets(input, packets, interfaces, schema.selection));
    ByteWindow window(stream(), pool);
    const std::array captures{Capture{&input, &window}};
    CaptureFeed feed(captures, schema, {});
    drain(feed);
  }

  void read_table(bool as_rows) {
    TextTable table("input", transcoded(stream(), "input", std::nullopt), pool, {});
    table.send_bad_rows_to([](auto&&...) {});
    if (table.read_head() != Flow::data) {
      return;
    }
    if (as_rows) {
      const RowSchema rows{table.head().header, plan_keys(std::array{&table}, {}, {})};
      RowReader reader(table, 0, rows);
      drain(reader);
    } else if (is_taq(table.head()) || is_taq_of_quotes(table.head())) {
      drain(*open_taq({&input, &table, &schema}));
    } else if (holds_quotes(table, schema.kinds)) {
      drain(*open_quote_table(table, 0, schema));
    } else {
      TradeReader reader(table, 0, schema);
      drain(reader);
    }
  }

  [[nodiscard]] tape::Naming naming() {
    return {[this](auto venue, auto symbol, auto channel) {
              return outlet.recorded(venue, symbol, channel);
            },
            [this](auto text) { return outlet.exact_conditions(text); }};
  }

  std::string_view bytes;
  Lines* records;
};

void read_file(std::string_view bytes, Lines& records, Kinds kinds) {
  Rig rig(bytes, records, kinds);
  ByteWindow window(rig.stream(), rig.pool);
  while (window.bytes().size() < FileFormat::longest_head && window.extend() != Flow::end) {
  }
  const InputFormat format =
      recognise(rig.input, window.bytes().substr(0, FileFormat::longest_head),
                window.ended() && window.bytes().size() <= FileFormat::longest_head)
          .value();
  if (format.kind == InputFormat::Kind::file) {
    rig.drain(*format.file->open({&rig.input, &window, &rig.schema}));
  } else if (format.kind == InputFormat::Kind::capture) {
    rig.read_capture();
  } else {
    try {
      rig.read_table(/*as_rows=*/true);
    } catch (const FeedError&) {
      records.clear();  // It may still be read as trades.
    }
    rig.read_table(/*as_rows=*/false);
  }
}

void read_datagrams(std::string_view bytes, Lines& records, Kinds kinds) {
  if (bytes.empty()) {
    return;
  }
  Rig rig(bytes, records, kinds);
  // The first byte chooses a word for feed=, or none if it is past the last.
  const std::vector<std::string_view>& feeds = catalogue().feeds;
  if (const auto feed = static_cast<unsigned char>(bytes[0]);
      feed < feeds.size() && catalogue().protocol_of(feeds[feed]) != nullptr) {
    rig.input.options.feed = feeds[feed];
  }
  LiveStream stream(rig.input, rig.schema, rig.queue,
                    {.lines = {Address::ipv4(1, 1), Address::ipv4(2, 1)}, .gap_wait = 5000});
  std::int64_t now = 1'773'063'000'000'000'000;
  for_each_piece(bytes.substr(1), [&](std::string_view datagram, std::size_t line) {
    stream.set_clock(now += 1000);
    stream.receive(line, {datagram, now});
    stream.pass_time(now, now);
  });
  stream.finish();
  records = rig.take_lines();
}

}  // namespace

void parse_file(std::string_view bytes, Lines& records) { read_file(bytes, records, {}); }
void parse_quotes(std::string_view bytes, Lines& records) { read_file(bytes, records, all_kinds); }
void parse_datagrams(std::string_view bytes, Lines& records) { read_datagrams(bytes, records, {}); }
void parse_orders(std::string_view bytes, Lines& records) {
  read_datagrams(bytes, records, all_kinds);
}

void parse_tape(std::string_view bytes, Lines& records) {
  Rig rig(bytes, records, all_kinds);
  static_cast<void>(tape::RecordDecoder(rig.naming()).decode(bytes));
  static_cast<void>(nats::Position::parse(bytes));
  if (tape_file.recognise(bytes, true) == Likeness::yes) {
    return parse_quotes(bytes, records);
  }
  const nats::ReaderOptions options{.place = {.url = "nats://", .subject = "t", .partitions = 2}};
  nats::Assembler assembler(
      options, &Trade::ts_event, rig.naming(),
      {[] { return false; }, [](std::uint64_t first) { return first % 2 == 0; }});
  std::uint64_t sequence = 0;
  for_each_piece(bytes, [&](std::string_view piece, std::size_t partition) {
    std::string message = std::string(piece) + std::string(sizeof(std::uint64_t), '\0');
    wire::put_little(&message[piece.size()], tape::checksum(piece));
    std::vector<nats::Event> events;
    assembler.take({partition == 0 ? "t.0" : "t.1", message, ++sequence}, events);
    for (const nats::Event& event : events) {
      if (const auto* const trade = std::get_if<Trade>(&event)) {
        records.push_back(rig.line_of(*trade));
      }
    }
  });
}

void parse_expression(std::string_view bytes, Lines& records) {
  Rig rig(bytes, records);
  constexpr auto lowest = std::numeric_limits<std::int64_t>::min();
  const std::uint32_t ibm = rig.outlet.instrument("XNYS", "IBM");
  const std::array trades{Item<Trade>({.instrument = ibm}),
                          Item<Trade>({5, 6, 1'500'000'000, 100'000'000, 7, 8, ibm}),
                          Item<Trade>({lowest, ~lowest, lowest, ~lowest, ~0ULL, ~0ULL, ibm})};
  for (const Want want : {Want::condition, Want::integer, Want::hash, Want::text}) {
    try {
      auto expression =
          trade_expression(bytes, want, rig.names, [](auto text) { return std::ssize(text); });
      for (const Outcome outcome : expression.evaluate(trades).outcomes) {
        records.emplace_back(explain(outcome));
      }
    } catch (const ExpressionError&) {
      if (want == Want::text && records.empty()) {
        throw;
      }
    }
  }
}

void parse_symbols(std::string_view bytes, Lines& records) {
  pillar::SymbolList list("input");
  bytes.starts_with('<') ? pillar::read_symbol_xml(bytes, list)
                         : pillar::read_symbol_lines(bytes, list);
  for (const auto& [index, mapping] : std::move(list).mappings()) {
    records.push_back(std::to_string(index));
  }
}

}  // namespace tapeline::fuzz
