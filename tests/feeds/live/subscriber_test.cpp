#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <unistd.h>

#include <tapeline/feeds/subscriber.hpp>

#include "feeds/outputs/shm/publisher.hpp"

namespace tapeline::feeds {
namespace {

/// A handler with an overload for each signature.
template <class... Signatures>
struct Overloads : std::function<Signatures>... {
  using std::function<Signatures>::operator()...;
};

template <class... Signatures>
constexpr bool can_poll = tapeline::detail::SubscriberHandler<Overloads<Signatures...>>;

static_assert(can_poll<void(const Trade&)> && can_poll<void(Trade, const Subscriber&)>);
static_assert(can_poll<void(const Status&)> && can_poll<void(Subscriber::End)>);
static_assert(can_poll<void(const Subscriber::Event&)>);
static_assert(can_poll<void(const Trade&), void(const Status&, const Subscriber&)>);
static_assert(!can_poll<void(int)> && !can_poll<void(Trade&)>);
static_assert(!can_poll<void(const Trade&, const NameTable&)>);
static_assert(!can_poll<void(const Status&), void(Trade&)>);
static_assert(!can_poll<void(const Status&), void(Trade&&)>);
static_assert(!can_poll<void(const Status&), void(const Trade&, const NameTable&)>);
static_assert(!can_poll<void(const Status&), void(const Trade&, Subscriber&)>);
static_assert(!can_poll<void(const Trade&), void(Subscriber::Missed&)>);

class Subscribers : public ::testing::Test {
 protected:
  Subscribers() { publisher.use(names); }

  void publish(std::uint64_t number) {
    const Item<Trade> item({.seq = number, .instrument = ibm});
    publisher.publish({&item, 1});
  }
  [[nodiscard]] Subscriber subscribe() const {
    return Subscriber::open(name, Subscriber::Start::first).value();
  }

  NameTable names;
  std::uint32_t ibm = names.add_instrument("XNYS", "IBM", 0).value();
  std::string name = "subscribers_" + std::to_string(::getpid());
  Publisher publisher{name, 64};
};

struct Transcript {
  void operator()(const Trade& trade) { text += " T" + std::to_string(trade.seq); }
  void operator()(const Status& status) { text += " S" + std::to_string(status.first); }
  void operator()(const Subscriber::Missed& missed) {
    text += " M" + std::to_string(missed.trades);
  }
  void operator()(const Subscriber::End& /*end*/) { text += " End"; }

  std::string text;
};

TEST_F(Subscribers, PollGivesWhatNextDoesThroughStatusesAndLaps) {
  Subscriber polling = subscribe();
  Subscriber stepping = subscribe();
  Transcript polled;
  Transcript stepped;
  std::mt19937_64 random(1);
  for (std::uint64_t number = 0; number < 5000;) {
    for (const std::uint64_t end = number + (random() % 80); number < end; ++number) {
      random() % 20 == 0
          ? publisher.publish({.first = number, .instrument = ibm, .kind = StatusKind::halt})
          : publish(number);
    }
    const std::size_t limit = 1 + (random() % 50);
    for (std::size_t given = 1; given > 0;) {
      given = polling.poll(polled, limit);
      ASSERT_LE(given, limit);
    }
    while (const auto event = stepping.next()) {
      std::visit(stepped, *event);
    }
  }
  EXPECT_EQ(polled.text, stepped.text);
  publisher.finish();
  EXPECT_EQ(polling.poll(polled), 1U);
  EXPECT_THAT(polled.text, ::testing::AllOf(::testing::HasSubstr(" M"), ::testing::HasSubstr(" S"),
                                            ::testing::EndsWith(" End")));
}

TEST_F(Subscribers, AHandlerThatThrowsLosesNoLaterTrade) {
  Subscriber subscriber = subscribe();
  std::ranges::for_each(std::array{1U, 2U, 3U}, [this](std::uint64_t number) { publish(number); });
  std::vector<std::string> seen;
  const auto handler = [&](const Trade& trade, const Subscriber& tape) {
    seen.push_back(std::string(tape.symbol(trade.instrument)) + std::to_string(trade.seq));
    if (trade.seq == 2) {
      throw std::runtime_error("a bad trade");
    }
  };
  EXPECT_THROW(subscriber.poll(handler), std::runtime_error);
  EXPECT_EQ(subscriber.poll(handler), 1U);
  EXPECT_THAT(seen, ::testing::ElementsAre("IBM1", "IBM2", "IBM3"));
}

TEST_F(Subscribers, NextPassesOverQuotesAndALateReaderGetsTheCurrentOnes) {
  Publisher quoting(name + "_quotes", 8, {.quotes = true, .nbbo = true});
  quoting.use(names);
  const std::uint32_t on_psx = names.add_instrument("XPSX", "IBM", 1).value();
  const auto send = [&](const Trade& record) {
    const Item<Trade> item(record);
    quoting.publish({&item, 1});
  };
  const auto open = [&](Subscriber::Start start) {
    return Subscriber::open(name + "_quotes", start).value();
  };
  std::string seen;
  Overloads<void(const Quote&), void(const Nbbo&)> note{
      [&](const Quote& quote) { seen += " Q" + std::to_string(quote.ts_event); },
      [&](const Nbbo& nbbo) { seen += " N" + std::to_string(nbbo.ts_event); }};
  Subscriber of_trades = open(Subscriber::Start::first);
  send(record_of(Quote{.ts_event = 1, .instrument = ibm}));
  send(record_of(Nbbo{.ts_event = 2, .instrument = ibm}));
  send(record_of(Quote{.ts_event = 3, .instrument = on_psx}));
  send(record_of(Nbbo{.ts_event = 4, .instrument = on_psx}));
  send(record_of(Quote{.ts_event = 5, .instrument = ibm}));
  send({.ts_event = 6, .instrument = ibm});
  EXPECT_EQ(std::get<Trade>(of_trades.next().value()).ts_event, 6);

  Subscriber late = open(Subscriber::Start::now);
  late.current(note);
  EXPECT_EQ(std::exchange(seen, ""), " Q3 N4 Q5");
  send(record_of(Quote{.ts_event = 7, .instrument = on_psx}));
  late.current(note);
  EXPECT_EQ(late.poll(note), 1U);
  EXPECT_EQ(seen, " N4 Q5 Q7");
  EXPECT_TRUE(subscribe().current_records().empty());
}

}  // namespace
}  // namespace tapeline::feeds
