#include <algorithm>
#include <cmath>
#include <limits>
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
#include "engine/surveys/promise_filter.hpp"
#include "engine/surveys/stream_meter.hpp"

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

/// Reads the inputs once, and then tries any number of holds on what they gave.
class Adviser {
 public:
  Adviser(const JobSettings& job, Progress& progress)
      : workers_(job.cpus),
        plan_(plan_of(job, &workers_)),
        progress_(&progress),
        whole_(limits_of(plan_).directory),
        thinned_(limits_of(plan_).directory) {
    for (const InputSpec& input : plan_.inputs) {
      if (!input.size && (input.is_live() || exists(input.path) || input.path == "-")) {
        throw UsageError(feeds::input_name(input.path) +
                         ": advise needs a finished recording. Save this input to a file first.");
      }
    }
    read_inputs();
  }

  /// A row with more than `most_late` late trades may cover only the first of the trades.
  std::vector<Advice::Row> try_holds(const Holds& holds, std::uint64_t most_late = no_limit) {
    const RecordContext context{.names = &names_, .trade_key = schema_.key};
    MergeOptions options = options_;
    options.marks = false;
    options.late_target = late_target;
    std::vector<feeds::CaptureMergeSetup> setups;
    for (const nanoseconds hold : holds) {
      options.max_hold = hold;
      setups.push_back(
          {.ports = ports_.ports,
           .port_of_stream = ports_.port_of_stream,
           .shared_port = ports_.shared_port,
           .key = schema_.key,
           .orders_advance_ports = ports_.orders_advance_ports,
           .options = options,
           .merge = make_timed_merge({"merge", options, plan_.job.group_by}, context)});
    }
    feeds::Recording& recording =
        !ports_.shared_port && filter_.is_exact_for(options) ? thinned_ : whole_;
    const Progress::Stage stage(*progress_, [&recording] {
      return Progress::Reading{"trying holds", recording.bytes_read(), recording.size()};
    });
    std::vector<Advice::Row> rows;
    for (const feeds::HoldOutcome& outcome :
         feeds::try_holds(recording, std::move(setups), feed_of_instrument_, workers_, most_late)) {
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
  static constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();
  static constexpr std::size_t no_feed = std::numeric_limits<std::size_t>::max();

  [[nodiscard]] MergeOptions options_for(std::span<const std::uint32_t> inputs) const {
    return merge_options_for(plan_, {.type = feeds::KeyType::time, .unit = 1}, inputs);
  }

  void read_inputs() {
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
    const Progress::Stage stage(*progress_, [&inputs] {
      return Progress::Reading{"reading", inputs.bytes_read(), inputs.total_size()};
    });
    captures > 0 ? read_captures(inputs, dynamic_cast<feeds::CaptureFeed&>(*readers.front()))
                 : read_trades(readers);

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
  }

  void read_captures(Inputs& inputs, feeds::CaptureFeed& captures) {
    meters_.watch(captures);
    record(
        captures, [](const Instrument& instrument) { return instrument.stream; },
        [this](feeds::DecodedChunk& chunk) {
          filter_.thin(chunk);
          thinned_.append(chunk);
        });
    StreamPorts found = stream_ports_of(captures);
    options_ = options_for(found.inputs);
    ports_ = std::move(found.setup);
    ports_.orders_advance_ports = schema_.key == &Trade::ts_event && !plan_.grouped();
    // Only now is it known which port each stream is.
    for (std::size_t& feed : feed_of_instrument_) {
      feed = feed == no_feed ? no_feed : ports_.port_of_stream.at(feed);
    }
    advice.feeds.resize(ports_.ports.size());
    advice.timings.resize(ports_.ports.size());
    std::vector<StreamTiming> timings = meters_.finish();
    std::size_t number = 0;
    for (const feeds::StreamSummary& stream : captures.streams()) {
      advice.timings[ports_.port_of_stream.at(number)] = std::move(timings.at(number));
      advice.feeds[ports_.port_of_stream.at(number++)] =
          fmt::format("{} {}", inputs[stream.input].name(), stream.address.text());
    }
  }

  // A tape has neither the channels nor the orders that move them on. So no trade is a promise, and
  // each waits out the hold.
  void read_trades(const Readers& readers) {
    feeds::SortSpace space(limits_of(plan_), workers_);
    AllOf all(readers);
    const auto sorter = feeds::make_sorter(all, &Trade::ts_recv, feeds::SortPlan::whole, space);
    const std::vector<std::uint32_t> one_port{0};
    options_ = options_for(one_port);
    options_.port_reorder = {std::numeric_limits<std::int64_t>::max()};
    ports_ = {.ports = {{}}, .shared_port = 0};
    std::map<std::string_view, std::size_t> venues;
    record(
        *feeds::as_received(*sorter),
        [&](const Instrument& instrument) {
          const auto [entry, is_new] = venues.try_emplace(instrument.venue, venues.size());
          if (is_new) {
            advice.feeds.emplace_back(instrument.venue.empty() ? "no venue" : instrument.venue);
          }
          return entry->second;
        },
        [](feeds::DecodedChunk& /*chunk*/) {});
  }

  /// Asks `feed_of` about each instrument at its first trade, and passes each chunk on to `then`.
  void record(feeds::DecodedFeed& feed, const auto& feed_of, const auto& then) {
    feeds::DecodedChunk chunk;
    for (feeds::Flow flow = feeds::Flow::data; flow != feeds::Flow::end;) {
      flow = chunk.take_from(feed);
      for (const Trade& trade : chunk.trades) {
        if (trade.instrument >= feed_of_instrument_.size()) {
          feed_of_instrument_.resize(trade.instrument + std::size_t{1}, no_feed);
        }
        if (std::size_t& its = feed_of_instrument_[trade.instrument]; its == no_feed) {
          its = feed_of(names_.instrument(trade.instrument));
        }
      }
      whole_.append(chunk);
      then(chunk);
    }
  }

  feeds::Workers workers_;
  Plan plan_;
  Progress* progress_;
  NameTable names_;
  feeds::TradeSchema schema_{&names_};
  MergeOptions options_;
  feeds::CaptureMergeSetup ports_;
  std::vector<std::size_t> feed_of_instrument_;
  StreamMeters meters_;
  feeds::Recording whole_;
  feeds::PromiseFilter filter_;
  feeds::Recording thinned_;  // Of captures: the packets that the filter keeps.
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

/// The row of the smallest hold that meets the target, given the rows of the table.
std::optional<Advice::Row> find_smallest(Adviser& adviser, double target) {
  // A longer hold never makes more trades late, so each row narrows the search.
  nanoseconds too_short = -1us;
  std::optional<Advice::Row> smallest;
  const auto narrow = [&](const std::vector<Advice::Row>& rows) {
    for (const Advice::Row& row : rows) {
      if (row.all.late_share() <= target) {
        smallest = row;
        return;
      }
      too_short = row.hold;
    }
  };
  narrow(adviser.advice.rows);
  if (!smallest) {
    return std::nullopt;
  }
  const auto most_late =
      static_cast<std::uint64_t>(std::ceil(target * static_cast<double>(smallest->all.trades)));
  for (Holds holds; !(holds = holds_between(too_short, smallest->hold)).empty();) {
    while (!holds.empty()) {
      // Two at a time keep two cores busy, and leave a third of the holds.
      Holds tried{holds[(holds.size() - 1) / 3], holds[2 * holds.size() / 3]};
      tried.resize(std::min(tried.size(), holds.size()));
      narrow(adviser.try_holds(tried, most_late));
      std::erase_if(holds,
                    [&](nanoseconds hold) { return hold <= too_short || hold >= smallest->hold; });
    }
  }
  return smallest;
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
  advice.smallest = find_smallest(adviser, target);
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
