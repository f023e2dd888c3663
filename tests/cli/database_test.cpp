// SQLite as an output, read back with the sqlite3 command, and text that must stay text.

#include "cli/job_command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class Database : public JobCommand {
 protected:
  std::string query(const std::string& sql, const std::string& file = "out.sqlite") {
    write("query.sql", sql);
    return output_of("sqlite3 -bail " + file + " <query.sql");
  }
};

TEST_F(Database, TradesHaveTheTapesColumnsWithNumbersAsNumbers) {
  write("t.csv", "time,symbol,price,size\n1700000000000000001,007,0.29,100\n");
  output_of("tapeline merge t.csv -o out.sqlite");
  EXPECT_EQ(
      query(".headers on\n.mode quote\nselect * from trades"),
      "'ts_event','ts_recv','venue','symbol','price','size','side','kind','trade_id','seq',"
      "'conditions','flags'\n"
      "1700000000000000001,NULL,'','007',0.28999999999999998001,100,'','trade',NULL,NULL,'',''\n");
}

TEST_F(Database, NoNumberIsRounded) {
  write("t.csv",
        "time,symbol,price,size,trade_id\n1,A,-37.63,0.000001,1\n"
        "2,A,1234567890.123456789,9000000000000.5,18446744073709551615\n");
  output_of("tapeline merge t.csv -o out.sqlite");
  EXPECT_EQ(query("select price, size, trade_id from trades"),
            "-37.63|1.0e-06|1\n1234567890.123456789|9000000000000.5|18446744073709551615\n");
}

TEST_F(Database, ARerunReplacesItsTableAndKeepsTheOthers) {
  query("create table notes(x); insert into notes values('mine')");
  output_of("tapeline merge a.csv b.csv -o out.sqlite && tapeline merge a.csv -o out.sqlite");
  EXPECT_EQ(query("select count(*) from trades; select * from notes"), "3\nmine\n");
  output_of("tapeline merge b.csv -o out.sqlite,append=true");
  EXPECT_EQ(query("select group_concat(ts_event) from trades"), "1,3,5,2,4,6\n");
}

TEST_F(Database, ARerunKeepsTheTablesIndexes) {
  output_of("tapeline merge a.csv -o out.sqlite");
  query("create index mine on trades(symbol)");
  output_of("tapeline merge b.csv -o out.sqlite");
  EXPECT_EQ(query("select group_concat(symbol) from trades indexed by mine where symbol > ''"),
            "AIG,BAC,IBM\n");
}

TEST_F(Database, TheLogOfARemovedDatabaseIsNotAppliedToANewOne) {
  query(
      "pragma journal_mode = wal; create table trades(x); insert into trades values(1);\n"
      ".system cp out.sqlite-wal stale");
  output_of("rm out.sqlite*; mv stale out.sqlite-wal; tapeline merge a.csv -o out.sqlite");
  EXPECT_EQ(query("select count(*) from trades"), "3\n");
}

TEST_F(Database, ATableThatWouldLoseOrAlterRowsIsRefused) {
  const std::string others =
      "ts_event, ts_recv, venue, price, size, side, kind, trade_id, seq, "
      "conditions, flags";
  query("create table once(symbol unique on conflict ignore, " + others +
        "); create table last(symbol unique ON  Conflict replace, " + others +
        "); create table numbers(symbol numeric, " + others + "); create view shown as select 1");
  for (const auto& [option, cause] :
       {std::pair("once,append=true", "ignored a row"), std::pair("numbers,append=true", "007"),
        std::pair("last,append=true", "would delete rows"), std::pair("shown", "the view")}) {
    const Outcome outcome = run(std::string("tapeline merge a.csv -o out.sqlite,table=") + option);
    EXPECT_EQ(outcome.status, 1) << option;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Database, TwoSinksCanFillTwoTablesOfOneFile) {
  job(R"(
    in = { kind = "source", from = "a.csv" }
    bars = { kind = "bars", inputs = ["in"], interval = "1m" }
    trades = { kind = "sink", inputs = ["in"], to = "out.sqlite" }
    minutes = { kind = "sink", inputs = ["bars"], to = "out.sqlite,table=bars" })");
  output_of("tapeline run job.toml");
  EXPECT_EQ(query("select count(*) from trades; select symbol, volume from bars"),
            "3\nAIG|5\nIBM|300\n");
}

TEST_F(Database, AFileThatIsNoDatabaseIsLeftAlone) {
  write("out.sqlite", "something else entirely");
  const Outcome outcome = run("tapeline merge a.csv -o out.sqlite");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("out.sqlite"));
  EXPECT_THAT(outcome.err, HasSubstr("not a database"));
  EXPECT_EQ(read("out.sqlite"), "something else entirely");
}

TEST_F(Database, NamesOfColumnsAndTablesAreNeverSql) {
  write("t.csv", "time,\"x\"\"); drop table trades; --\",select\n1,a,b\n");
  output_of(R"(tapeline merge t.csv --as rows -o 'out.sqlite,table=a"; drop table b')");
  EXPECT_EQ(query(R"(select name from pragma_table_info('a"; drop table b'))"),
            "time\nx\"); drop table trades; --\nselect\n");
}

// Python's own readers are the judges.
TEST_F(Database, AwkwardSymbolsArriveInEverySinkAsTheSameText) {
  write("check.py", R"py(
import csv, json, sqlite3, subprocess
symbols = ['A"B', "A,B", "O'NEIL", "'); DROP TABLE trades; --", '" OR ""="', "?1", "=1+1", "1e3",
           "007", "NULL", "a\\b", "a\tb", "a\nb", "%s{}", "\u00e9\u4e2d"]
with open("in.csv", "w", newline="", encoding="utf-8") as file:
    csv.writer(file).writerows([("time", "symbol", "price", "size")] +
                               [(n * 10**9 + 10**18, s, 1, 1) for n, s in enumerate(symbols)])
subprocess.run(["tapeline", "run", "job.toml"], check=True)
subprocess.run(["tapeline", "merge", "trades.tape", "-o", "tape.csv"], check=True)
def text(name):
    return open(name, newline="", encoding="utf-8")
assert [row["symbol"] for row in csv.DictReader(text("tape.csv"))] == symbols
for name in "trades", "bars", "rows":
    assert [row["symbol"] for row in csv.DictReader(text(name + ".csv"))] == symbols, name
    assert [row["symbol"] for row in csv.DictReader(text(name + ".tsv"), delimiter="\t")] == symbols
    assert [json.loads(line)["symbol"] for line in text(name + ".jsonl")] == symbols, name
    rows = sqlite3.connect(name + ".sqlite").execute("select symbol from trades")
    assert [row[0] for row in rows] == symbols, name
rows = sqlite3.connect("rejects.sqlite").execute("select record from trades")
assert [next(csv.reader([row[0]]))[3] for row in rows] == symbols
print("same")
)py");
  job(R"(
    in = { kind = "source", from = "in.csv" }
    table = { kind = "source", from = "in.csv", as = "rows" }
    made = { kind = "bars", region = "r", interval = "1s", inputs = [
      { from = "in", dispatch = "hash", expression = "symbol" }] }
    none = { kind = "filter", inputs = ["in"], where = "size / 0 > 1" }
    trades = { kind = "sink", inputs = ["in", "none"], to = [
      "trades.csv", "trades.tsv", "trades.jsonl", "trades.sqlite", "trades.tape"] }
    bars = { kind = "sink", inputs = ["made"], to = ["bars.csv", "bars.tsv", "bars.jsonl", "bars.sqlite"] }
    rows = { kind = "sink", inputs = ["table"], to = ["rows.csv", "rows.tsv", "rows.jsonl", "rows.sqlite"] }
    rejects = { kind = "sink", inputs = ["none.errors"], to = "rejects.sqlite" }
    [region.r]
    width = 4)");
  EXPECT_EQ(output_of("python3 check.py"), "same\n");
}

}  // namespace
}  // namespace tapeline::testing
