// Whatever order the inputs are in, the output is their stable sort.

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "cli/command.hpp"
#include "cli/stats.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Sorting : public Command {};

/// Sorted, with ties, and then disturbed in one of the ways that real files are.
std::vector<long> random_keys(std::mt19937& random) {
  std::vector<long> keys(random() % 4 == 0 ? random() % 20 : random() % 4000);
  long key = 0;
  std::ranges::generate(keys, [&] { return key += static_cast<long>(random() % 3); });
  switch (keys.empty() ? 0 : random() % 7) {
    case 1:
      std::ranges::shuffle(keys, random);
      break;
    case 2:
      std::ranges::reverse(keys);
      break;
    case 3:
      for (long& late : keys) {
        late = std::max(0L, late - (random() % 40 == 0 ? static_cast<long>(random() % 200) : 0));
      }
      break;
    case 4:  // By symbol, and then by time.
      std::ranges::stable_sort(keys, {}, [](long time) { return time % 3; });
      break;
    case 5:
      keys.back() = 0;
      break;
    case 6:
      keys.front() = 9999;
      break;
    default:
      break;
  }
  return keys;
}

struct Spelling {
  std::string flags;
  std::string (*spell)(long key);
};

std::string four_digits(long key) { return std::to_string(10'000 + key).substr(1); }

const std::array<Spelling, 5> spellings{{
    {"", [](long key) { return std::to_string(key - 50); }},
    {"", [](long key) { return "2026-03-09T09:30:00." + four_digits(key) + "Z"; }},
    {"", [](long key) { return std::to_string(key / 8) + "." + std::to_string(key % 8); }},
    {"--key-type text", [](long key) { return "a long shared prefix " + four_digits(key); }},
    {"--as trades", [](long key) { return std::to_string(1'700'000'000'000 + key); }},
}};

class RandomFiles : public Command, public ::testing::WithParamInterface<unsigned> {};

TEST_P(RandomFiles, MergeToTheirStableSort) {
  std::mt19937 random(GetParam());
  const Spelling& spelling = spellings[GetParam() % spellings.size()];
  const bool as_trades = spelling.flags == "--as trades";
  std::multimap<long, std::string> rows;  // Equal keys stay in the order they were added.
  std::string files;
  std::string pipes;
  for (std::size_t input = 1 + (random() % 6); input > 0; --input) {
    std::string text = "id,time,price,note\n";
    for (const long key : random_keys(random)) {
      const std::string id = std::to_string(rows.size());
      const std::string note(random() % 3000 == 0 ? 200'000 : random() % 50, 'x');
      std::string row = id;
      row.append(",").append(spelling.spell(key)).append(",1,").append(note).append("\n");
      text += row;
      rows.emplace(key, as_trades ? id + "\n" : row);
    }
    const std::string name = std::to_string(input) + ".csv";
    write(name, text);
    files += " " + name;
    pipes += input % 2 == 0 ? " " + name : " <(cat " + name + ")";
  }
  std::string expected;
  for (const auto& row : rows) {
    expected += row.second;
  }
  const std::string merge = "tapeline merge --temp-dir . " + spelling.flags +
                            (random() % 2 == 0 ? " --memory 128KiB" : "");
  for (const std::string& way :
       {files, files + " -o out; cat out", pipes + " --sort", pipes + " --sort -o out; cat out"}) {
    EXPECT_TRUE(output_of(std::string("(")
                              .append(merge)
                              .append(way)
                              .append(") | tail -n +2")
                              .append(as_trades ? " | cut -d, -f9" : "")) == expected)
        << merge << way;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFiles, ::testing::Range(0U, 30U));

TEST_F(Sorting, KeyZeroAfterTenMillionSortedRowsComesFirst) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  const std::string last = "1700000300000";
#else
  const std::string last = "1700010000000";
#endif
  const std::string keys = "seq 1700000000001 " + last;
  output_of("(echo time; " + keys + "; echo 0) >a.csv; (echo time; echo 0; " + keys +
            ") >sorted.csv");
  EXPECT_EQ(run("tapeline merge a.csv -o out.csv && cmp out.csv sorted.csv").status, 0);
  EXPECT_EQ(run("tapeline merge a.csv | cmp - sorted.csv").status, 0);
}

TEST_F(Sorting, OnlyAnInputThatNeedsItIsSortedWhole) {
  write("a.csv", keys_from(1, 20'000) + "0\n");
  write("b.csv", "time\n2\n1\n" + keys_from(3, 20'000).substr(5));
  const Stats stats = parse_stats(
      output_of("tapeline merge a.csv b.csv --memory 256KiB --temp-dir . -o out.csv --stats -"));
  EXPECT_EQ(stats.at("/in"), "40003");
  EXPECT_EQ(stats.at("/ports/0/sorted_whole"), "true");
  EXPECT_EQ(stats.at("/ports/1/sorted_whole"), "false");
  EXPECT_NE(stats.at("/spilled_bytes"), "0");
  EXPECT_THAT(files(), ElementsAre("a.csv", "b.csv", "out.csv"));
}

TEST_F(Sorting, APipeThatStepsBackTooFarNamesTheRowAndTheFlag) {
  output_of("(echo time,price; seq -f %.0f,1 100000; echo; echo 0,1) >a.csv");
  for (const std::string kind : {"rows", "trades"}) {
    const std::string merge = "cat a.csv | tapeline merge - -o out.csv --as " + kind;
    const Outcome outcome = run(merge);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, ContainsRegex("standard input: line 100003: .*not sorted.*--sort"));
    EXPECT_THAT(files(), ElementsAre("a.csv"));
    EXPECT_EQ(output_of(merge + " --sort; sed -n 2p out.csv | cut -c1-2; rm out.csv"), "0,\n");
  }
}

TEST_F(Sorting, PipesMayShareOneWriter) {
  write("a.csv", keys_from(0, 100'000));
  output_of("mkfifo p q");
  EXPECT_EQ(output_of("(cat a.csv >p; cat a.csv >q) & tapeline merge p q --sort | wc -l"),
            "200001\n");
  EXPECT_TRUE(output_of("awk 'NR == 1 || NR % 100 == 0 {print >\"p\"} NR % 100 {print >\"q\"}' "
                        "a.csv & tapeline merge p q --sort") == read("a.csv"));
}

TEST_F(Sorting, LongRowsPassThroughNarrowRings) {
  const std::string note = "," + std::string(700'000, 'x') + "\n";
  write("a.csv", "time,note\n3" + note + "1" + note + "4" + note);
  EXPECT_EQ(
      output_of(
          "tapeline merge a.csv a.csv a.csv a.csv a.csv a.csv | cut -c1 | uniq -c | tr -d ' \\n'"),
      "1t616364");
}

TEST_F(Sorting, StandardInputThatIsAFileCanBeReadTwice) {
  write("a.csv", keys_from(1, 100'000) + "0\n");
  EXPECT_TRUE(output_of("tapeline merge - <a.csv") == keys_from(0, 100'001));
}

TEST_F(Sorting, ARestartRepeatsNoRowAndNoReject) {
  write("a.csv", "time\nx\n" + keys_from(1, 100'000).substr(5) + "0\n");
  output_of("tapeline merge a.csv -o out.csv.gz -o out.csv.zst --rejects bad.csv");
  EXPECT_TRUE(output_of("gzip -dc out.csv.gz") == keys_from(0, 100'001));
  EXPECT_TRUE(output_of("zstd -dc out.csv.zst") == keys_from(0, 100'001));
  EXPECT_EQ(output_of("cut -d, -f1,2 bad.csv"), "input,line\na.csv,2\n");
}

TEST_F(Sorting, AFullTemporaryDiskLeavesNothingBehind) {
  write("a.csv", keys_from(300'000, 300'000, -1));
  const Outcome outcome =
      run("ulimit -f 512; tapeline merge a.csv --memory 1MiB --temp-dir . -o out.csv");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("--temp-dir"));
  EXPECT_THAT(files(), ElementsAre("a.csv"));
}

TEST_F(Sorting, ManyDisorderedFilesNeedFewDescriptors) {
  for (long input = 0; input < 200; ++input) {
    write(std::to_string(input) + ".csv", keys_from(input + (200 * 599), 600, -200));
  }
  EXPECT_TRUE(output_of("ulimit -n 64; tapeline merge '*.csv' --memory 1MiB") ==
              keys_from(0, 120'000));
}

}  // namespace
}  // namespace tapeline::testing
