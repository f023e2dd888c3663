// Races a queue and an operator of our own against Tapeline, and prints the report of
// `tapeline bench`. With NAME, it also writes NAME.json and NAME.html.
//
// Usage: race [DURATION [NAME]]

#include <algorithm>
#include <array>
#include <cstddef>
#include <deque>
#include <exception>
#include <iostream>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <tapeline/engine/quantities.hpp>
#include <tapeline/feeds/report_file.hpp>
#include <tapeline/perf/latency_race.hpp>

namespace {

using tapeline::Trade;

/// The queue that many programs start with. To race another, wrap it in these two calls.
class LockedQueue {
 public:
  bool push(const Trade& trade) {
    const std::scoped_lock lock(mutex_);
    trades_.push_back(trade);
    return true;
  }

  bool pop(Trade& trade) {
    const std::scoped_lock lock(mutex_);
    if (trades_.empty()) {
      return false;
    }
    trade = trades_.front();
    trades_.pop_front();
    return true;
  }

 private:
  std::mutex mutex_;
  std::deque<Trade> trades_;
};

/// Gives each trade its side by the tick test: a rise is a buy, and a fall is a sale.
class TickTest final : public tapeline::Operator<Trade, Trade> {
 public:
  std::size_t push(std::size_t /*input*/, std::span<const tapeline::Item<Trade>> batch,
                   tapeline::Output<Trade>& output) override {
    batch = batch.first(std::min(batch.size(), output.room()));
    for (tapeline::Item<Trade> item : batch) {
      Trade& trade = item.value;
      Trade& last = last_.at(trade.instrument);
      trade.set_side(last.side());
      if (last.price != 0 && trade.price != last.price) {
        trade.set_side(trade.price > last.price ? tapeline::Side::buy : tapeline::Side::sell);
      }
      last = trade;
      output.emit(item);
    }
    return batch.size();
  }

 private:
  std::array<Trade, tapeline::perf::symbol_count> last_{};
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  tapeline::perf::BenchOptions options;
  options.rates = {500'000};
  if (!arguments.empty()) {
    options.duration = tapeline::engine::parse_duration("DURATION", arguments[0]);
  }

  tapeline::perf::LatencyRace race(options);
  race.add_queue<LockedQueue>("locked queue");
  race.add_operator("tick test", [] { return std::make_unique<TickTest>(); });
  const tapeline::perf::BenchReport report = race.run();

  std::cout << report.text();
  if (arguments.size() > 1) {
    tapeline::feeds::ReportFile(arguments[1] + ".json").write(report.json());
    tapeline::feeds::ReportFile(arguments[1] + ".html").write(report.html());
  }
} catch (const std::exception& error) {
  std::cerr << "race: " << error.what() << '\n';
  return 1;
}
