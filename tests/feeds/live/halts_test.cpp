#include "feeds/io/input/status_board.hpp"
#include "feeds/itch/messages.hpp"
#include "feeds/pillar/channel.hpp"
#include "feeds/venues/iex/venue.hpp"
#include "feeds/venues/itch/venue.hpp"
#include "feeds/venues/phlx/venue.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ElementsAre;

struct Halts : StreamRig {
  explicit Halts(const feeds::Protocol& chosen) : StreamRig(chosen) { schema.statuses = &board; }

  /// Each message is first sent cut short at every byte, which must say nothing.
  Lines statuses_of(const std::vector<std::string>& messages, bool cuts = true) {
    input.reject = [](auto... /*anything*/) {};
    for (const std::string& message : messages) {
      for (std::size_t size = 1; cuts && size < message.size(); ++size) {
        send({message.substr(0, size)});
      }
      send({message});
    }
    Lines lines;
    while (const std::optional<Status> status = statuses->pop()) {
      EXPECT_EQ(status->ts_recv, arrival.time);
      lines.push_back((status->kind == StatusKind::halt ? "halt " : "resume ") +
                      std::string(names.instrument(status->instrument).symbol) + " " +
                      std::string(names.conditions(status->reason)));
    }
    return lines;
  }

  feeds::StatusBoard board;
  feeds::StatusQueue* statuses = &board.subscribe();
};

TEST(Halt, ItchReportsOnlyAChange) {
  const auto action = [](char state) { return 'H' + big(7, 2) + big(0, 8) + "IBM     " + state; };
  EXPECT_THAT(Halts(feeds::itch_protocol)
                  .statuses_of({action('T') + "     ", action('P') + " LUDP", action('Q') + " T3  ",
                                action('T') + "     "}),
              ElementsAre("halt IBM LUDP", "resume IBM "));
}

TEST(Halt, IexHasItsReason) {
  const auto status = [](char state) { return std::string{'H', state} + big(0, 8) + "BRK.B   "; };
  EXPECT_THAT(Halts(feeds::iex_protocol).statuses_of({status('H') + "T1  ", status('T') + "    "}),
              ElementsAre("halt BRK.B T1", "resume BRK.B "));
}

TEST(Halt, PhlxPassesOverTheStepsOfAnOpening) {
  for (const auto& [protocol, time_size] :
       {std::pair{&feeds::phlx_trade_protocol, 10U}, {&feeds::phlx_topo_protocol, 4U}}) {
    const std::string head = 'H' + big(0, time_size) + big(9, 4);
    EXPECT_THAT(Halts(*protocol).statuses_of({head + 'I', head + 'H', head + 'R', head + 'T'}),
                ElementsAre("halt #9 ", "resume #9 "));
  }
}

TEST(Halt, PillarPassesOverSessionsAndShortSaleRules) {
  const auto status = [](const std::string& codes) { return pillar::report(34, 3, codes); };
  EXPECT_THAT(Halts(feeds::pillar_protocol)
                  .statuses_of({pillar::mapping(3, "IBM"), status("O~"), status("4"), status("4M"),
                                status("A~"), status("5~")},
                               false),
              ElementsAre("halt IBM M", "resume IBM "));
}

}  // namespace
}  // namespace tapeline::testing
