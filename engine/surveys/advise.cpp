#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include <tapeline/engine/advise.hpp>

#include "engine/graph/record_context.hpp"
#include "engine/inputs/order_check.hpp"
#include "engine/inputs/stream_ports.hpp"
#include "engine/inputs/trade_readers.hpp"
#include "engine/plan/complete_plan.hpp"
#include "engine/plan/merge_options.hpp"
#include "engine/plan/path_options.hpp"
#include "engine/run/input_report.hpp"
#include "engine/surveys/hold_trials.hpp"

namespace tapeline::engine {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Holds = std::vector<nanoseconds>;
using Readers = std::vector<std::unique_ptr<feeds::InputReader<Trade>>>;

/// One after another.
class AllOf final : public feeds::RecordReader<Trade> {
 public:
  explicit AllOf(const Readers& readers) noexcept : rest_(readers) {}

  feeds::Read read(std::span<Trade> trades) override {
    for (; !rest_.empty(); rest_ = rest_.subspan(1)) {
      if (const feeds::Read got = rest_.front()->read(trades); got.flow != feeds::Flow::end) {
        return got;
      }
    }
    return {0, feeds::Flow::end};
  }

 private:
  std::span<const Readers::value_type> rest_;
};

Advice::Outcome outcome_of(const feeds::HoldOutcome::Part& part) {
  return {part.delay.count(),
          part.late,
          nanoseconds(part.delay.quantile(0.5)),
          nanoseconds(part.delay.quantile(0.99)),
          nanoseconds(part.delay.greatest()),
          nanoseconds(std::llround(part.delay.mean()))};
}

class Adviser {
 public:
  Adviser(const JobSettings& job, Progress& progress)
      : workers_(job.cpus), plan_(plan_of(job, &workers_)), progress_(&progress) {
    for (const InputSpec& input : plan_.inputs) {
      if (!input.size && (input.is_live() || exists(input.path) || input.path == "-")) {
        throw UsageError(feeds::input_name(input.path) +
                         ": advise reads its inputs several times. Save this one to a file first.");
      }
    }
  }

  /// It reads the inputs once, and the first time once more.
  std::vector<Advice::Row> try_holds(const Holds& holds) {
    Inputs inputs(plan_);
    inputs.read_heads();
    complete_plan(plan_, inputs);
    const auto captures =
        static_cast<std::size_t>(std::ranges::count_if(inputs.all(), &OpenInput::is_capture));
    if (captures != 0 && captures != inputs.size()) {
      throw UsageError(
          "advise takes captures, or else tapes and tables, and not both at once. Give one kind.");
    }
    schema_.key = trade_key_of(plan_.job);
    schema_.needs_ts_recv = true;
    Readers readers;
    for (const Port& port : plan_.ports) {
      readers.push_back(open_trades(plan_, inputs.of(port), schema_));
    }
    const std::vector<feeds::HoldOutcome> outcomes =
        captures > 0 ? on_captures(inputs, readers, holds) : on_trades(inputs, readers, holds);

    Report said;
    add_input_notes(said, inputs);
    advice.notes = said.notes;
    advice.notes.insert(advice.notes.end(), said.losses.begin(), said.losses.end());
    if (captures == 0) {
      advice.assumes_arrival_ties = true;
      advice.notes.emplace_back(
          "trades alone do not say which channel carried them. So the late counts are those of "
          "<<ties=arrival>>, and the delays are upper bounds. Captures give exact figures.");
    }
    std::vector<Advice::Row> rows;
    for (const feeds::HoldOutcome& outcome : outcomes) {
      Advice::Row& row =
          rows.emplace_back(Advice::Row{holds[rows.size()], outcome_of(outcome.all)});
      std::ranges::transform(outcome.feeds, std::back_inserter(row.feeds), outcome_of);
      row.feeds.resize(advice.feeds.size());
      is_buffer_short = is_buffer_short || outcome.forced > 0;
    }
    return rows;
  }

  Advice advice;
  bool is_buffer_short = false;
  std::optional<double> late_target;  ///< It makes the holds learned ones.

 private:
  std::vector<feeds::HoldOutcome> on_captures(Inputs& inputs, const Readers& readers,
                                              const Holds& holds) {
    if (!streams_) {
      streams_ = find_stream_ports(plan_, readers, schema_, *progress_);
    }
    const feeds::CaptureMergeSetup& found = streams_->setup;
    auto& captures = dynamic_cast<feeds::CaptureFeed&>(*readers.front());
    const auto outcomes = run(
        inputs, captures, holds,
        merge_options_for(plan_, {.type = feeds::KeyType::time, .unit = 1}, streams_->inputs),
        [&] {
          return feeds::CaptureMergeSetup{
              .ports = found.ports,
              .port_of_stream = found.port_of_stream,
              .shared_port = found.shared_port,
              .orders_advance_ports = schema_.key == &Trade::ts_event && !plan_.grouped()};
        },
        [&](const Trade& trade) {
          return found.port_of_stream.at(names_.instrument(trade.instrument).stream);
        });
    advice.feeds.resize(found.ports.size());
    std::size_t number = 0;
    for (const feeds::StreamSummary& stream : captures.streams()) {
      advice.feeds[found.port_of_stream.at(number++)] =
          fmt::format("{} {}", inputs[stream.input].name(), stream.address.text());
    }
    return outcomes;
  }

  // A tape has neither the channels nor the orders that move them on. So no trade is a promise, and
  // each waits out the hold.
  std::vector<feeds::HoldOutcome> on_trades(Inputs& inputs, const Readers& readers,
                                            const Holds& holds) {
    feeds::SortSpace space(limits_of(plan_), workers_);
    AllOf all(readers);
    const auto sorter = feeds::make_sorter(all, &Trade::ts_recv, feeds::SortPlan::whole, space);
    const std::vector<std::uint32_t> one_port{0};
    MergeOptions options =
        merge_options_for(plan_, {.type = feeds::KeyType::time, .unit = 1}, one_port);
    options.port_reorder = {std::numeric_limits<std::int64_t>::max()};
    return run(
        inputs, *feeds::as_received(*sorter), holds, options,
        [] { return feeds::CaptureMergeSetup{.ports = {{}}, .shared_port = 0}; },
        [this](const Trade& trade) {
          const std::string_view venue = names_.instrument(trade.instrument).venue;
          const auto [entry, is_new] = venues_.try_emplace(venue, venues_.size());
          if (is_new) {
            advice.feeds.emplace_back(venue.empty() ? "no venue" : venue);
          }
          return entry->second;
        });
  }

  std::vector<feeds::HoldOutcome> run(const Inputs& inputs, feeds::DecodedFeed& recording,
                                      const Holds& holds, MergeOptions options,
                                      const auto& make_setup,
                                      const std::function<std::size_t(const Trade&)>& feed_of) {
    const RecordContext context{.names = &names_, .trade_key = schema_.key};
    options.marks = false;
    std::vector<feeds::CaptureMergeSetup> setups;
    for (const nanoseconds hold : holds) {
      options.max_hold = hold;
      options.late_target = late_target;
      feeds::CaptureMergeSetup& setup = setups.emplace_back(make_setup());
      setup.key = schema_.key;
      setup.options = options;
      setup.merge = make_timed_merge({"merge", options, plan_.job.group_by}, context);
    }
    const Progress::Stage stage(*progress_, [&inputs] {
      return Progress::Reading{"trying holds", inputs.bytes_read(), inputs.total_size()};
    });
    return feeds::try_holds(recording, std::move(setups), feed_of, workers_);
  }

  feeds::Workers workers_;
  Plan plan_;
  Progress* progress_;
  NameTable names_;
  feeds::TradeSchema schema_{&names_};
  std::optional<StreamPorts> streams_;
  std::map<std::string_view, std::size_t> venues_;
};

/// Whole microseconds between two holds. There are none once they are close enough.
Holds holds_between(nanoseconds low, nanoseconds high) {
  const nanoseconds step = std::chrono::ceil<std::chrono::microseconds>((high - low) / 12);
  Holds holds;
  for (nanoseconds hold = low + step; hold < high && high - low > high / 100; hold += step) {
    holds.push_back(hold);
  }
  return holds;
}

}  // namespace

Advice advise(JobSettings job, Holds holds, double target, Progress& progress) {
  job.records = Records::trades;
  job.late = Late::pass;
  if (holds.empty()) {
    holds = {0us, 10us, 20us, 50us, 100us, 200us, 500us, 1ms,
             2ms, 5ms,  10ms, 20ms, 50ms,  100ms, 1s};
  }
  std::ranges::sort(holds);
  holds.erase(std::ranges::unique(holds).begin(), holds.end());
  // Any hold makes the lines wait for each other as they would live.
  job.max_hold = holds.front();
  Adviser adviser(job, progress);
  Advice& advice = adviser.advice;
  advice.rows = adviser.try_holds(holds);

  const auto meets = [target](const Advice::Row& row) { return row.all.late_share() <= target; };
  // A longer hold never makes more trades late.
  nanoseconds too_short = -1us;
  for (std::vector<Advice::Row> rows = advice.rows; !rows.empty();) {
    const auto first = std::ranges::find_if(rows, meets);
    too_short = first == rows.begin() ? too_short : std::prev(first)->hold;
    advice.smallest = first == rows.end() ? advice.smallest : *first;
    holds = advice.smallest ? holds_between(too_short, advice.smallest->hold) : Holds();
    rows = holds.empty() ? std::vector<Advice::Row>() : adviser.try_holds(holds);
  }
  if (!advice.assumes_arrival_ties && job.group_by.empty() && target > 0 &&
      trade_key_of(job) == &Trade::ts_event) {
    adviser.late_target = target;
    const nanoseconds enough =
        advice.smallest ? 2 * advice.smallest->hold : advice.rows.back().hold;
    advice.learned = adviser.try_holds({std::max<nanoseconds>(enough, 1ms)}).front();
  }
  if (adviser.is_buffer_short) {
    advice.notes.emplace_back(
        "at the longer holds a full buffer forced trades out. Raise <<buffer>>.");
  }
  return std::move(advice);
}

}  // namespace tapeline::engine
