// Vendors' tables, read as trades.

#include <ostream>

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

struct Vendor {
  std::string name;
  std::string table;
  std::string trade;
  std::string options{};
};

void PrintTo(const Vendor& vendor, std::ostream* out) { *out << vendor.name; }

std::vector<Vendor> vendors() {
  return {
      {"Polygon",
       "ticker,conditions,exchange,id,participant_timestamp,price,sequence_number,sip_timestamp,"
       "size,trf_timestamp\n"
       "A,\"12,37\",11,52983,1773063000000000001,142.500,3140,1773063000000000009,25,0\n",
       "1773063000000000001,1773063000000000009,11,A,142.5,25,,trade,52983,3140,\"12,37\","},
      {"Databento",
       "ts_recv,ts_event,rtype,publisher_id,instrument_id,side,price,size,flags,sequence,symbol\n"
       "1773063000000000009,1773063000000000001,0,1,5482,A,240000000,5,129,77,ESH6\n",
       "1773063000000000001,1773063000000000009,,ESH6,0.24,5,S,trade,,77,,"},
      {"DatabentoOrders",
       "ts_event,rtype,publisher_id,action,price,size,symbol\n1773063000000000000,1,1,A,240000000,"
       "9,ESH6\n1773063000000000001,1,1,T,9223372036854775807,5,ESH6\n",
       "1773063000000000001,,,ESH6,,5,,trade,,,,no_price"},
      {"CodesAreNoDecimals", "t,sym,p,s,c\n1773063000,A,150.125,100,\"12,37\"\n",
       "1773063000000000000,,,A,150.125,100,,trade,,,,"},
      {"Fix", "TransactTime,Symbol,Price,LastPx,LastQty\n20260309-13:30:00,A,14,13.9,100\n",
       "1773063000000000000,,,A,13.9,100,,trade,,,,"},
      {"BrokerInAnotherZone", "Time(UTC+8),Symbol,Price,Qty\n20260309;213000,A,NA,1\n",
       "1773063000000000000,,,A,,1,,trade,,,,no_price"},
      {"Tardis",
       "exchange,symbol,timestamp,local_timestamp,id,side,price,amount\n"
       "deribit,BTC,1773063000000001,1773063000000009,ab-1,buy,65000.5,0.25\n",
       "1773063000000001000,1773063000000009000,deribit,BTC,65000.5,0.25,B,trade,,,,"},
      {"Binance",
       "id,price,qty,quote_qty,time,is_buyer_maker\n7,0.5,2.00000000,1,1773063000001,true\n",
       "1773063000001000000,,,,0.5,2,S,trade,7,,,no_symbol"},
      {"Alpaca", "S,t,x,p,s,i\nIBM,2026-03-09T13:30:00Z,V,13.9,100,5\n",
       "1773063000000000000,,V,IBM,13.9,100,,trade,5,,,"},
      {"Refinitiv",
       "#RIC,Date-Time,Type,Price,Volume\nIBM.N,2026-03-09T09:30:00-04,Quote,,\nIBM.N,2026-03-"
       "09T09:30:00.000000001-04,Trade,13.9,100\n",
       "1773063000000000001,,,IBM.N,13.9,100,,trade,,,,"},
      {"Wrds",
       "DATE,TIME_M,EX,SYM_ROOT,SYM_SUFFIX,TR_SCOND,SIZE,PRICE\n20260309,9:30:00.5,N,BRK,B,@ "
       "I,1,450\n",
       "1773063000500000000,1773063000500000000,XNYS,BRK.B,450,1,,trade,,,@ I,"},
      {"Kdb", "time,sym,price,size\n2026.03.09D13:30:00.000000001,IBM,13.9,100\n",
       "1773063000000000001,,XNYS,IBM,13.9,100,,trade,,,,", ",venue=XNYS"},
      {"ZoneInTheName", "Time (ET),Symbol,Last,Shares\n2026-03-09 09:30,IBM,,\n",
       "1773063000000000000,,,IBM,,,,trade,,,,no_price"},
      {"NamedColumns", "a,b,c,d,price\n1773063000,IBM,13.9,100,0\n",
       "1773063000000000000,,,IBM,13.9,100,,trade,,,,", ",time=a,symbol=b,price=c,size=d"},
      {"SecondsFromMidnight", "34200.5,IBM,13.9,100\n",
       "1773063000500000000,,,IBM,13.9,100,,trade,,,,",
       ",columns=time:symbol:price:size,unit=s,date=2026-03-09,tz=America/New_York"},
  };
}

class VendorTable : public Command, public ::testing::WithParamInterface<Vendor> {};

TEST_P(VendorTable, BecomesATrade) {
  write("a.csv", GetParam().table);
  EXPECT_EQ(output_of("tapeline merge --as trades a.csv" + GetParam().options + " | tail -n +2"),
            GetParam().trade + "\n");
}

INSTANTIATE_TEST_SUITE_P(Vendors, VendorTable, ::testing::ValuesIn(vendors()),
                         ::testing::PrintToStringParamName());

class Trades : public Command {};

TEST_F(Trades, OurOwnOutputReadsBackUnchanged) {
  write("a.csv",
        "ts_event,ts_recv,venue,symbol,price,size,side,kind,trade_id,seq,conditions,flags\n"
        "1773063000000000001,1773063000000000002,XNYS,\"A,\"\"B\",-0.000000001,0.000001,B,cancel,"
        "18446744073709551615,0,@ F,late|gap\n"
        "1773063000000000003,,,#7,,,,cross,,,,no_price|no_symbol\n");
  EXPECT_EQ(output_of("tapeline merge a.csv --as trades"), read("a.csv"));
  EXPECT_EQ(output_of("tapeline merge a.csv --as trades --time-format iso -o b.tsv; tapeline merge "
                      "b.tsv --as trades"),
            read("a.csv"));
}

TEST_F(Trades, AReceiveTimeMayBeEmptyInAnyNumberOfTheFirstRows) {
  for (const int empty_rows : {1, 9, 5000}) {
    std::string table = "ts_event,ts_recv,symbol,price\n";
    for (int row = 0; row < empty_rows; ++row) {
      table += "1773063000000000001,,A,1\n";
    }
    write("a.csv", table + "1773063000000000002,1773063000001,A,1\n");
    EXPECT_EQ(output_of("tapeline merge a.csv --as trades | tail -n 1 | cut -d, -f2"),
              "1773063000001000000\n");
  }
}

TEST_F(Trades, InputsNeedNotShareColumnsAndWhatIsLeftOutIsNamed) {
  write("a.csv", "ts_event,ts_recv,symbol,price\n10,50,A,1\n");
  write("b.csv", "Ticker;Px;time;recv_time;Remark\nB;2,5;20;30;x\n");
  const Outcome outcome = run("tapeline merge a.csv b.csv --as trades | cut -d, -f4,5");
  EXPECT_EQ(outcome.out, "symbol,price\nA,1\nB,2.5\n");
  EXPECT_THAT(outcome.err, HasSubstr("b.csv: a trade has no place for 'Remark'"));
  EXPECT_THAT(outcome.err, HasSubstr("have no evident unit"));
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv --as trades --key ts_recv | cut -d, -f4"),
            "symbol\nB\nA\n");
}

}  // namespace
}  // namespace tapeline::testing
