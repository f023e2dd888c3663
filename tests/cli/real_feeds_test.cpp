// Real exchange data, against what independent decoders found in it. No input has any option.

#include <algorithm>
#include <filesystem>

#include "cli/command.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

constexpr std::int64_t second = 1'000'000'000;

/// Only the fields that are given are compared. Empty for a message that is no trade.
using Expect = std::function<std::optional<NamedFields>(NamedFields& message)>;

std::string plain(std::string decimal) {
  if (decimal.find('.') != std::string::npos) {
    decimal.erase(decimal.find_last_not_of('0') + 1);
    decimal.erase(decimal.find_last_not_of('.') + 1);
  }
  return decimal;
}

class RealFeeds : public Command {
 protected:
  void SetUp() override {
    REQUIRE_MARKET_DATA();
    fs::create_directory_symlink(market_data(), path("data"));
  }

  /// Every file under `folder`. One with no answers holds no trades.
  void check_folder(const std::string& folder, const std::function<Expect(std::string)>& expect) {
    std::size_t files = 0;
    for (const auto& entry : fs::recursive_directory_iterator(market_data() / folder)) {
      const std::string name = entry.path().lexically_relative(market_data());
      if (entry.is_regular_file() && !name.ends_with(".expected.csv")) {
        SCOPED_TRACE(name);
        check_file(name, expect(name));
        ++files;
      }
    }
    EXPECT_GT(files, 0);
  }

 private:
  static std::vector<NamedFields> answers_for(const std::string& name, const Expect& expect) {
    const fs::path file = market_data() / name;
    std::vector<NamedFields> trades;
    for (const fs::path& stem : {file, fs::path(file).replace_extension()}) {
      if (const fs::path answers = stem.string() + ".expected.csv"; fs::exists(answers)) {
        for (NamedFields& message : named_rows(contents_of(answers))) {
          if (const std::optional<NamedFields> trade = expect(message)) {
            trades.push_back(*trade);
          }
        }
        break;
      }
    }
    // Every time has 19 digits.
    std::ranges::stable_sort(trades, {}, [](const NamedFields& one) { return one.at("ts_event"); });
    return trades;
  }

  void check_file(const std::string& name, const Expect& expect) {
    const Outcome outcome = run("tapeline merge data/" + name);
    EXPECT_EQ(outcome.status, name.ends_with("Multiple.Packets.pcap") ? 3 : 0) << outcome.err;
    std::vector<NamedFields> trades = named_rows(outcome.out);
    const std::vector<NamedFields> expected = answers_for(name, expect);
    ASSERT_EQ(trades.size(), expected.size());
    for (std::size_t row = 0; row < trades.size(); ++row) {
      std::erase_if(trades[row], [&](auto& field) { return !expected[row].contains(field.first); });
      ASSERT_EQ(trades[row], expected[row]) << "trade " << row + 1;
    }
  }
};

std::optional<NamedFields> itch_trade(NamedFields& message, std::int64_t midnight) {
  const bool is_cross = message["msg_type"] == "Q";
  if (message["printable"] == "N" || (is_cross && message["size"] == "0")) {
    return std::nullopt;
  }
  const bool named = !message["symbol"].empty();
  const bool priced = !message["price"].empty();
  const std::string flags = priced ? "no_symbol" : "no_price|no_symbol";
  return NamedFields{
      {"ts_event", std::to_string(midnight + std::stoll(message["ts_ns_since_midnight_et"]))},
      {"ts_recv", message["capture_ns"]},
      {"symbol", named ? message["symbol"] : "#" + message["stock_locate"]},
      {"price", plain(message["price"])},
      {"size", message["size"]},
      {"kind", is_cross ? "cross" : "trade"},
      {"trade_id", message["match_id"]},
      {"seq", message["seq"] == "0" ? "" : message["seq"]},
      {"flags", named ? std::string(priced ? "" : "no_price") : flags}};
}

TEST_F(RealFeeds, Itch) {
  check_folder("itch", [](const std::string& name) -> Expect {
    std::int64_t midnight = 1'692'676'800;  // In New York, on 2023-08-22.
    midnight = name.starts_with("itch/12302019") ? 1'577'682'000 : midnight;
    midnight = name.starts_with("itch/ex20101224") ? 1'293'166'800 : midnight;
    return [=](NamedFields& message) { return itch_trade(message, midnight * second); };
  });
}

// Each capture is one packet, so neither the symbols nor the second have been given.
std::optional<NamedFields> pillar_trade(NamedFields& message) {
  if (message["printable"] == "0") {
    return std::nullopt;
  }
  const std::int64_t fraction = std::stoll(message["source_time_ns_field"]);
  const std::int64_t seconds = (std::stoll(message["send_ns"]) - fraction + second / 2) / second;
  return NamedFields{{"ts_event", std::to_string(seconds * second + fraction)},
                     {"ts_recv", message["capture_ns"]},
                     {"symbol", "#" + message["symbol_index"]},
                     {"price", ""},
                     {"size", message["size"]},
                     {"kind", message["msg_type"] == "111" ? "cross" : "trade"},
                     {"trade_id", message["trade_id"]},
                     {"seq", message["seq"]},
                     {"flags", "no_price|no_symbol|time_inferred"}};
}

TEST_F(RealFeeds, Pillar) {
  check_folder("pillar", [](const std::string&) { return pillar_trade; });
}

TEST_F(RealFeeds, ASymbolFileNamesAndPricesALateStart) {
  write("symbols.txt", "BAC PRD|BACpD|5530|N|N|A|100|6|1|P|\n");
  const std::string merge =
      "tapeline merge data/pillar/integrated-2.5/OrderExecutionMessage.pcap,symbol_map=symbols.txt";
  EXPECT_THAT(output_of(merge), HasSubstr(",BAC-D,10.01,100,"));
  EXPECT_THAT(output_of(merge + " --symbols BACpD"), HasSubstr(",BAC-D,10.01,100,"));
  EXPECT_THAT(output_of(merge + " --native-symbols"), HasSubstr(",BAC PRD,10.01,100,"));
}

std::optional<NamedFields> iex_trade(NamedFields& message) {
  const auto has = [&](const char* flag) {
    return message["sale_flags"].find(flag) != std::string::npos;
  };
  std::string conditions;
  for (const auto& [flag, letter] : {std::pair{"Sweep", 'F'},
                                     {"Extended", 'T'},
                                     {"Odd", 'I'},
                                     {"Exempt", '8'},
                                     {"Cross", 'X'}}) {
    conditions.append(has(flag) ? 1 : 0, letter);
  }
  const std::string kind = has("Cross") ? "cross" : "trade";
  return NamedFields{
      {"ts_event", message["ts_ns"]},    {"venue", "IEXG"},
      {"symbol", message["symbol"]},     {"price", plain(message["price"])},
      {"size", message["size"]},         {"kind", message["msg_type"] == "B" ? "cancel" : kind},
      {"trade_id", message["trade_id"]}, {"seq", message["seq"]},
      {"conditions", conditions},        {"flags", ""}};
}

TEST_F(RealFeeds, Iex) {
  check_folder("iex", [](const std::string&) { return iex_trade; });
}

std::optional<NamedFields> dbn_trade(NamedFields& record) {
  const NamedFields sides{{"A", "S"}, {"B", "B"}, {"N", ""}};
  return NamedFields{{"ts_event", record["ts_ns"]}, {"ts_recv", record["ts_recv_ns"]},
                     {"symbol", record["symbol"]},  {"price", plain(record["price"])},
                     {"size", record["size"]},      {"side", sides.at(record["side"])},
                     {"seq", record["seq"]}};
}

TEST_F(RealFeeds, Dbn) {
  check_folder("dbn", [](const std::string&) { return dbn_trade; });
}

TEST_F(RealFeeds, DailyTaqIsAFeedUnlessItsRowsAreAskedFor) {
  const Outcome outcome =
      run("tapeline merge data/taq/*.psv -o tape.csv && cut -d, -f1 tape.csv | "
          "tail -n +2 | sort -c && head -n 1 tape.csv");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("ts_event,ts_recv,"));
  EXPECT_THAT(outcome.err, HasSubstr("in 113 = "));
  EXPECT_THAT(outcome.err, HasSubstr("trailer"));
  EXPECT_THAT(output_of("tapeline stack data/taq/*.psv --as rows"), HasSubstr("Time,Exchange,"));
}

TEST_F(RealFeeds, EveryContainerGivesItsPackets) {
  // A packet with no time has its predecessor's, or 0. tshark also lists custom blocks, as data.
  const std::string expected =
      "tail -n +2 data/pcap/packets.expected.csv | grep -v ',,.*,data$' | "
      "awk -F, -v OFS=, '$1 != file { time = "
      "\"0.000000000\" } { file = $1; if ($3 != \"\") time = $3; print time, $4, $5 }' | "
      "sort -s -t. -k1,1n -k2,2n";
  output_of(
      "tapeline merge $(tail -n +2 data/pcap/packets.expected.csv | cut -d, -f1 | uniq | "
      "sed 's|^|data/pcap/|') -o all.pcapng");
  const std::string packets = output_of(
      "tshark -n -r all.pcapng -T fields -E separator=, -e frame.time_epoch -e frame.cap_len -e "
      "frame.len");
  EXPECT_EQ(packets, output_of(expected));
  EXPECT_EQ(std::ranges::count(packets, '\n'), 312);
}

TEST_F(RealFeeds, FormatsMixInOneTapeThatSurvivesBeingStored) {
  output_of(
      "tapeline merge data/itch/psx-20230822/*.pcap data/venues-20131007/XPSX.csv.gz "
      "data/dbn/*.zst "
      "data/taq/*.psv data/iex/*.gz data/itch/*ITCH50 -o all.csv -o all.tape.zst");
  EXPECT_EQ(output_of("tapeline merge all.tape.zst"), read("all.csv"));
  EXPECT_EQ(output_of("tapeline merge all.csv --as trades"), read("all.csv"));
  output_of("tail -n +2 all.csv | cut -d, -f1 | sort -c");
}

}  // namespace
}  // namespace tapeline::testing
