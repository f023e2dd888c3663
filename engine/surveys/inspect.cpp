#include <algorithm>

#include <poll.h>

#include <tapeline/engine/inspect.hpp>

#include "engine/inputs/trade_readers.hpp"
#include "engine/plan/complete_plan.hpp"
#include "engine/plan/path_options.hpp"
#include "engine/surveys/stream_meter.hpp"

namespace tapeline::engine {
namespace {

class Surveyor {
 public:
  explicit Surveyor(const NameTable& names) noexcept : names_(&names) {}

  void add(std::span<const Trade> trades) {
    for (const Trade& trade : trades) {
      ++survey.count;
      ++survey.by_kind[static_cast<std::size_t>(trade.kind())];
      for (std::size_t flag = 0; flag < survey.by_flag.size(); ++flag) {
        survey.by_flag[flag] += trade.has(static_cast<TradeFlag>(flag)) ? 1U : 0U;
      }
      add_time(trade.ts_event);
      add_names(trade.instrument);
    }
  }
  void add(const feeds::Tally& tally) noexcept {
    survey.filtered += tally.filtered;
    survey.rejected += tally.rejected;
  }

  TradeSurvey survey;

 private:
  void add_time(std::int64_t time) noexcept {
    const std::int64_t last = std::max(survey.last_time.value_or(time), time);
    survey.out_of_order += time < last ? 1U : 0U;
    survey.worst_step_back = std::max(survey.worst_step_back, static_cast<std::uint64_t>(last) -
                                                                  static_cast<std::uint64_t>(time));
    survey.first_time = std::min(survey.first_time.value_or(time), time);
    survey.last_time = last;
  }
  void add_names(std::uint32_t number) {
    seen_.resize(std::max(seen_.size(), std::size_t{number} + 1));
    if (!seen_[number]) {
      seen_[number] = true;
      const Instrument& instrument = names_->instrument(number);
      survey.symbols.emplace(instrument.symbol);
      if (!instrument.venue.empty()) {
        survey.venues.emplace(instrument.venue);
      }
    }
  }

  const NameTable* names_;
  std::vector<bool> seen_;
};

/// Calls `step` until the input ends.
void drain(auto step, auto descriptor) {
  for (feeds::Flow flow = step(); flow != feeds::Flow::end; flow = step()) {
    if (flow == feeds::Flow::wait) {
      pollfd request{.fd = descriptor(), .events = POLLIN, .revents = 0};
      ::poll(&request, 1, -1);
    }
  }
}

class Inspector {
 public:
  explicit Inspector(const JobSettings& job)
      : workers_(job.cpus), plan_(plan_of(job, &workers_)), inputs_(plan_) {
    for (InputSpec& input : plan_.inputs) {
      input.table.zones.reset();  // No input is compared with another.
    }
  }

  std::vector<InspectedInput> run(Progress& progress) {
    const Progress::Stage stage(progress, [this] {
      return Progress::Reading{"reading", inputs_.bytes_read(), inputs_.total_size()};
    });
    try {
      inputs_.read_heads();
      complete_plan(plan_, inputs_);
      for (const OpenInput& input : inputs_.all()) {
        found_.push_back({input.name(), input.description()});
      }
      for (const Port& port : plan_.ports) {
        inputs_[port.front()].is_capture() ? read_captures(port) : read_file(port);
      }
    } catch (const feeds::ContentError& error) {
      inputs_.fail_with_cause(error);
    }
    deal_streams_to_inputs();
    for (std::size_t input = 0; input < found_.size(); ++input) {
      found_[input].notes = inputs_[input].notes();
      found_[input].losses = inputs_[input].losses();
    }
    return std::move(found_);
  }

 private:
  void read_captures(const Port& port) {
    const std::unique_ptr<feeds::CaptureFeed> feed =
        open_captures(plan_, inputs_.of(port), schema_);
    meters_.watch(*feed);
    std::vector<Surveyor> by_input(inputs_.size(), Surveyor(names_));
    std::vector<Surveyor> by_stream;
    const feeds::CaptureFeed::Observer observe = [&](const feeds::CaptureFeed::Decoded& decoded) {
      if (!decoded.trades.empty()) {
        by_stream.resize(feed->stream_count(), Surveyor(names_));
        by_stream[decoded.stream].add(decoded.trades);
        by_input[names_.instrument(decoded.trades.front().instrument).input].add(decoded.trades);
      }
    };
    drain([&] { return feed->step(observe); }, [&] { return feed->descriptor(); });
    by_stream.resize(feed->stream_count(), Surveyor(names_));
    auto surveyor = by_stream.begin();
    for (const feeds::StreamSummary& stream : feed->streams()) {
      surveyor->add(stream.tally);
      by_input[stream.input].add(stream.tally);
      streams_.push_back({stream, surveyor++->survey});
    }
    for (std::size_t capture = 0; capture < port.size(); ++capture) {
      InspectedInput& input = found_[port[capture]];
      input.capture = feed->summary(capture);
      input.format = input.capture->format;
      input.trades = by_input[port[capture]].survey;
    }
  }

  // It waits for all the captures, so that their timelines have the same intervals.
  void deal_streams_to_inputs() {
    std::vector<StreamTiming> timings = meters_.finish();
    for (std::size_t stream = 0; stream < streams_.size(); ++stream) {
      streams_[stream].timing = std::move(timings.at(stream));
    }
    std::ranges::stable_sort(streams_, {},
                             [](const InspectedStream& one) { return one.summary.address; });
    for (InspectedStream& stream : streams_) {
      found_[stream.summary.input].streams.push_back(std::move(stream));
    }
  }

  void read_file(const Port& port) {
    OpenInput& input = inputs_[port.front()];
    InspectedInput& found = found_[port.front()];
    feeds::TextTable* const table = input.table();
    if (table != nullptr) {
      found.columns = table->head().header.names;
      table->send_bad_rows_to([&input](std::uint64_t line, std::string_view reason, auto /*row*/) {
        input.about().findings.note(at_line(line), reason);
      });
    }
    std::unique_ptr<feeds::InputReader<Trade>> reader;
    try {
      reader = open_trades(plan_, inputs_.of(port), schema_);
    } catch (const feeds::ContentError& error) {
      if (table == nullptr) {
        throw;
      }
      table->note(std::string("it cannot be read as trades: ") + error.diagnostic().unworded());
      found.rows = count_rows(*table);
      return;
    }
    found.trades = survey(*reader);
  }

  TradeSurvey survey(feeds::InputReader<Trade>& reader) const {
    Surveyor surveyor(names_);
    std::array<Trade, 256> batch;
    drain(
        [&] {
          const feeds::Read got = reader.read(batch);
          surveyor.add(std::span(batch).first(got.size));
          return got.flow;
        },
        [&] { return reader.descriptor(); });
    surveyor.add(reader.tally());
    return surveyor.survey;
  }

  static std::uint64_t count_rows(feeds::TextTable& table) {
    drain(
        [&] {
          while (table.find_row()) {
            table.take_row();
          }
          return table.cursor().read_more();
        },
        [&] { return table.cursor().descriptor(); });
    return table.tally().taken;
  }

  feeds::Workers workers_;
  Plan plan_;
  Inputs inputs_;
  NameTable names_;
  feeds::TradeSchema schema_{&names_};
  StreamMeters meters_;
  std::vector<InspectedStream> streams_;
  std::vector<InspectedInput> found_;
};

}  // namespace

std::vector<InspectedInput> inspect(JobSettings job, Progress& progress) {
  job.records = Records::trades;
  for (const std::string& input : job.inputs) {
    if (is_url(input)) {
      throw UsageError(input + ": inspect reads files. Watch a live run with tapeline top.");
    }
  }
  return Inspector(job).run(progress);
}

}  // namespace tapeline::engine
