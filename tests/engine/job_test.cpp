#include <atomic>
#include <memory>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/engine/cut.hpp>
#include <tapeline/engine/job.hpp>

#include "engine/toy_protocol.hpp"
#include "feeds/capture/capture_builder.hpp"
#include "feeds/scratch_directory.hpp"
#include "feeds/wire/live/udp_socket.hpp"

namespace tapeline::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Notes each event in its turn.
struct Strategy {
  void operator()(const Trade& trade, const NameTable& names) {
    seen.push_back(std::string(names.instrument(trade.instrument).symbol) +
                   std::to_string(trade.ts_event));
  }
  void operator()(const Status& status) {
    if (status.kind == StatusKind::gap) {
      seen.push_back("gap " + std::to_string(status.first) + "-" + std::to_string(status.last));
    }
  }

  std::vector<std::string> seen;
};

class OddTimes final : public Operator<Trade, Trade> {
 public:
  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    batch = batch.first(std::min(batch.size(), output.room()));
    for (const Item<Trade>& item : batch) {
      if (item.value.ts_event % 2 == 1) {
        output.emit(item);
      } else {
        output.filter(item.value);
      }
    }
    return batch.size();
  }
};

class Counting final : public Sink<Trade> {
 public:
  explicit Counting(std::size_t& count) noexcept : count_(&count) {}

  std::size_t push(std::span<const Item<Trade>> batch) override {
    *count_ += batch.size();
    return batch.size();
  }

 private:
  std::size_t* count_;
};

class Jobs : public ::testing::Test {
 protected:
  Jobs() {
    scratch.write("table.csv", "time,symbol,price\n20,XYZ,1\n41,XYZ,2\n");
    write_capture({toy_datagram(1, "T11"), toy_datagram(2, "T30"), toy_datagram(5, "T51")});
    job.set("no-pin").protocol(toy_protocol());
  }

  void write_capture(const std::vector<std::string>& datagrams) const {
    std::vector<TestPacket> packets;
    packets.reserve(datagrams.size());
    for (const std::string& datagram : datagrams) {
      packets.push_back({100 + std::ssize(packets), udp_frame(datagram)});
    }
    scratch.write("toy.pcap", PcapWriter{}.file(packets));
  }
  Job& both() {
    return job.input(scratch.path("toy.pcap,feed=toy")).input(scratch.path("table.csv,unit=ns"));
  }

  ScratchDirectory scratch;
  Strategy strategy;
  Job job;
};

TEST_F(Jobs, AnOwnProtocolAndItsGapsReachHandlersAndTapes) {
  const Report report = both().output(scratch.path("out.tape")).on(strategy).run();
  const auto whole = ElementsAre("ABC11", "XYZ20", "ABC30", "XYZ41", "gap 3-4", "ABC51");
  EXPECT_THAT(strategy.seen, whole);
  EXPECT_EQ(report.missing, 2U);
  ASSERT_EQ(report.losses.size(), 1U);
  EXPECT_EQ(report.losses[0].input, scratch.path("toy.pcap"));
  EXPECT_THAT(report.losses[0].options(), ElementsAre("allow-loss"));

  Strategy later;
  EXPECT_EQ(Job().input(scratch.path("out.tape")).on(later).run().missing, 2U);
  EXPECT_THAT(later.seen, whole);
}

TEST_F(Jobs, AHandlersOverloadsSayWhatAJobWithNoOutputsGives) {
  struct {
    void operator()(const Trade& trade) { seen += " T" + std::to_string(trade.ts_event); }
    void operator()(const Nbbo& nbbo, const NameTable& names) {
      seen += " N" + std::to_string(nbbo.ts_event) + std::string(names.conditions(nbbo.ask_venue));
    }
    std::string seen;
  } quoter;
  scratch.write(
      "quotes.csv",
      "time,venue,symbol,bid,bid_size,ask,ask_size\n10,A,XYZ,1,1,3,1\n30,B,XYZ,1,1,2,1\n");
  job.input(scratch.path("table.csv,unit=ns"))
      .input(scratch.path("quotes.csv,unit=ns"))
      .on(quoter)
      .run();
  EXPECT_EQ(quoter.seen, " N10A T20 N30B T41");
  job.output(scratch.path("out.tape"));
  EXPECT_THAT([this] { job.run(); }, ThrowsMessage<UsageError>(HasSubstr("which kinds")));
  EXPECT_EQ(job.set("as", "trades,nbbo").run().ledger.out, 4U);
}

TEST_F(Jobs, AnOwnDecoderIsShownMessagesBeforeItDecodesThem) {
  class Expectant final : public FeedDecoder {
   public:
    explicit Expectant(std::vector<std::string>& foreseen) noexcept : foreseen_(&foreseen) {}
    void prefetch(std::span<const std::string_view> messages) noexcept override {
      for (const std::string_view message : messages) {
        shown_.emplace(message);
      }
    }
    void decode(const FeedMessage& message) override {
      if (shown_.contains(message.bytes())) {
        foreseen_->emplace_back(message.bytes());
      }
    }

   private:
    std::set<std::string, std::less<>> shown_;
    std::vector<std::string>* foreseen_;
  };
  std::vector<TestPacket> packets;
  for (char number = 1; number <= 40; ++number) {
    packets.push_back({number * std::int64_t{1'000'000'000},
                       udp_frame(toy_datagram(number, "M" + std::to_string(number)))});
  }
  scratch.write("toy.pcap", PcapWriter{}.file(packets));
  std::vector<std::string> foreseen;
  job.protocol({"keen", [&] { return std::make_unique<Expectant>(foreseen); }});
  job.input(scratch.path("toy.pcap,feed=keen")).output("null:").run();
  EXPECT_THAT(foreseen, ::testing::IsSupersetOf({"M30", "M40"}));
}

TEST_F(Jobs, OwnOperatorsComeBeforeEveryOutputAndPassLossesOn) {
  std::size_t count = 0;
  both().output(scratch.path("out.csv")).on(strategy);
  job.add("odd", [](const NameTable& /*names*/) { return std::make_unique<OddTimes>(); });
  job.sink("count", [&](const NameTable& /*names*/) { return std::make_unique<Counting>(count); });
  const Ledger ledger = job.run().ledger;
  EXPECT_THAT(strategy.seen, ElementsAre("ABC11", "XYZ41", "gap 3-4", "ABC51"));
  EXPECT_EQ(count, 3U);
  EXPECT_EQ(std::ranges::count(scratch.read("out.csv"), '\n'), 4);
  EXPECT_EQ(std::tuple(ledger.in, ledger.out, ledger.filtered), std::tuple(5U, 3U, 2U));
}

TEST_F(Jobs, AGapKeepsItsPlaceThoughTheTradesBesideItAreLeftOut) {
  scratch.write("table.csv", "time,symbol,price\n20,XYZ,1\n60,XYZ,2\n");
  both().set("symbols", "XYZ").on(strategy).run();
  EXPECT_THAT(strategy.seen, ElementsAre("XYZ20", "gap 3-4", "XYZ60"));
}

TEST_F(Jobs, AHandlerSeesEachTradeOnceThoughItsFileIsOutOfOrder) {
  std::string text = "time,symbol,price\n";
  for (int time = 2; time <= 200'000; ++time) {
    text += std::to_string(time) + ",A,1\n";
  }
  scratch.write("late.csv", text + "1,A,1\n");
  job.input(scratch.path("late.csv,unit=ns")).on(strategy).run();
  EXPECT_EQ(strategy.seen.size(), 200'000U);
  EXPECT_EQ(strategy.seen.front(), "A1");
}

TEST_F(Jobs, TheDigestIsMadeOnlyIfAskedForAndIsTheSameInEveryFormat) {
  const auto digest_for = [&](const std::string& output, bool asked) {
    Job copy = job;
    copy.settings().digest = asked;
    return copy.output(scratch.path(output)).run().digest;
  };
  both();
  EXPECT_EQ(digest_for("a.csv", false), 0U);
  const std::uint64_t digest = digest_for("a.csv", true);
  EXPECT_NE(digest, 0U);
  job.set("time-format", "iso");
  for (const char* output : {"b.csv", "a.tsv", "a.jsonl", "a.db", "a.tape"}) {
    EXPECT_EQ(digest_for(output, true), digest) << output;
  }
}

TEST_F(Jobs, AJobFileTakesAnOwnProtocol) {
  scratch.write("job.toml",
                "[operator.in]\nkind = 'source'\nfrom = 'toy.pcap,feed=toy'\n"
                "[operator.out]\nkind = 'sink'\ninputs = ['in']\nto = 'out.csv'\n");
  EXPECT_EQ(Job::from_file(scratch.path("job.toml")).protocol(toy_protocol()).run().ledger.out, 3U);
  EXPECT_THAT(scratch.read("out.csv"), HasSubstr(",TOY,ABC,"));
}

TEST_F(Jobs, ACutRefusesAnOwnProtocolByName) {
  job.input(scratch.path("toy.pcap,feed=toy")).output(scratch.path("cut.pcap")).set("symbols", "A");
  Progress progress;
  EXPECT_THAT(
      [&] { return engine::cut_captures(job.settings(), engine::Numbering::kept, progress); },
      ThrowsMessage<UsageError>(HasSubstr("toy cannot be cut")));
}

TEST_F(Jobs, MessagesNumberedZeroAreALoss) {
  write_capture({toy_datagram(0, "T1"), toy_datagram(1, "T2")});
  EXPECT_THAT(texts_of(both().on(strategy).run().losses),
              ::testing::Contains(HasSubstr("Add 1 in `split`")));
}

TEST_F(Jobs, ASinkThatStallsInALiveRunLosesTradesAlone) {
  constexpr std::uint64_t each = 10'000;
  constexpr char packets = 30;  // They make more trades than a backlog holds.
  struct Flood final : FeedDecoder {
    void decode(const FeedMessage& message) override {
      for (std::uint64_t trade = 0; trade < each; ++trade) {
        message.emit({.ts_event = 1,
                      .trade_id = message.sequence() * each + trade,
                      .instrument = message.instrument("TOY", "ABC")});
      }
    }
  };
  struct Stalled final : Sink<Trade> {
    explicit Stalled(const std::atomic<bool>& stop) : until(&stop) {}
    std::size_t push(std::span<const Item<Trade>> batch) override {
      return *until ? batch.size() : 0;
    }
    const std::atomic<bool>* until;
  };
  Progress progress;
  std::uint64_t seen = 0;
  auto count = [&](const Trade& /*trade*/) { progress.stop = ++seen == packets * each; };
  // It is compiled now, because doing so on two threads races inside libstdc++.
  const std::regex listening("listening on udp://([0-9.:]+)");
  progress.say = [&](const Diagnostic& news) {
    std::smatch address;
    if (std::regex_search(news.cause, address, listening)) {
      feeds::UdpSocket socket({feeds::resolve_address("line", address.str(1))});
      socket.prepare_to_send(0);
      for (char sequence = 1; sequence <= packets; ++sequence) {
        socket.send(toy_datagram(sequence, "T"));
      }
    }
  };
  job.protocol({"flood", [] { return std::make_unique<Flood>(); }});
  job.input("udp://127.0.0.1:0,feed=flood").set("idle", "sleep").set("duration", "60s").on(count);
  job.sink("stalled",
           [&](const NameTable& /*names*/) { return std::make_unique<Stalled>(progress.stop); });
  const Report report = job.run(progress);
  EXPECT_EQ(seen, packets * each);
  EXPECT_GT(report.ledger.dropped, 0U);
  EXPECT_THAT(texts_of(report.losses), ElementsAre(HasSubstr("stalled: this output fell behind")));
}

TEST_F(Jobs, AUsersTextIsNeverTakenForAnOption) {
  scratch.write("marks.csv", "time,symbol,price\n1,A,1\n2,A,<<sort>><<<\n");
  EXPECT_THAT([&] { job.input(scratch.path("marks.csv,unit=ns")).on(strategy).run(); },
              ThrowsMessage<feeds::FeedError>(HasSubstr("'<<sort>><<<'")));
}

TEST_F(Jobs, AFeedThatIsUnknownOrCannotBeRightIsRefused) {
  EXPECT_THAT([&] { Job(job).input(scratch.path("toy.pcap,feed=ty")).run(); },
              ThrowsMessage<UsageError>(AllOf(HasSubstr("toy"), HasSubstr("itch"))));
  EXPECT_THAT([&] { Job(job).input(scratch.path("table.csv,feed=toy")).run(); },
              ThrowsMessage<feeds::FeedError>(HasSubstr("not a pcap")));
}

}  // namespace
}  // namespace tapeline::testing
