// Reads shm://NAME, and prints each trade that is over 0.1% from its symbol's last. It says nothing
// while a feed is down, and forgets its prices whenever it may have missed one.
//
// Usage: jumps NAME

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <optional>
#include <set>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <variant>

#include <tapeline/feeds/subscriber.hpp>

namespace {

using tapeline::StatusKind;
using tapeline::Subscriber;

class Jumps {
 public:
  explicit Jumps(const Subscriber& tape) : tape_(&tape) {}

  void operator()(const tapeline::Trade& trade) {
    if (trade.kind() != tapeline::TradeKind::trade || trade.has(tapeline::TradeFlag::no_price)) {
      return;
    }
    const std::string_view symbol = tape_->symbol(trade.instrument);
    std::int64_t& last = prices_.try_emplace(symbol, trade.price).first->second;
    if (feeds_down_.empty() && std::abs(trade.price - last) > last / 1000) {
      std::cout << trade.ts_event << ',' << symbol << '\n';
    }
    last = trade.price;
  }

  void operator()(const tapeline::Status& status) {
    if (status.kind == StatusKind::feed_down) {
      feeds_down_.insert(status.instrument);
    } else if (status.kind == StatusKind::feed_up) {
      feeds_down_.erase(status.instrument);
    } else if (status.kind == StatusKind::halt) {
      prices_.erase(tape_->symbol(status.instrument));
    } else if (status.kind == StatusKind::gap) {
      prices_.clear();
    }
  }

  void operator()(const Subscriber::Missed& missed) {
    std::cerr << "missed " << missed.trades << " trades\n";
    prices_.clear();
  }

  void operator()(const Subscriber::End& its_end) { end = its_end; }

  std::optional<Subscriber::End> end;

 private:
  const Subscriber* tape_;
  std::unordered_map<std::string_view, std::int64_t> prices_;
  std::set<std::uint32_t> feeds_down_;
};

bool run(std::string_view name) {
  std::optional<Subscriber> tape;
  while (!(tape = Subscriber::open(name, Subscriber::Start::oldest))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  Jumps jumps(*tape);
  for (std::uint16_t idle = 0; !jumps.end;) {
    if (const std::optional<Subscriber::Event> event = tape->next()) {
      std::visit(jumps, *event);
    } else if (++idle == 0) {
      tape->check_publisher();
    }
  }
  return jumps.end->clean;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc > 1 ? argv[1] : "tape") ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "jumps: " << error.what() << '\n';
    return 1;
  }
}
