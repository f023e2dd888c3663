#include <numeric>
#include <set>

#include <fmt/format.h>

#include "engine/duplicates/duplicates.hpp"
#include "engine/graph/trade_group.hpp"
#include "engine/inputs/bounds.hpp"
#include "engine/inputs/lots.hpp"
#include "engine/inputs/order_check.hpp"
#include "engine/inputs/port_pipeline.hpp"
#include "engine/inputs/stream_ports.hpp"
#include "engine/inputs/trade_readers.hpp"
#include "engine/plan/merge_options.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/recording_order.hpp"
#include "feeds/io/input/recovery_service.hpp"
#include "feeds/io/sorter/spill_file.hpp"
#include "feeds/io/sorter/spool.hpp"
#include "feeds/outputs/nats/reader.hpp"
#include "feeds/outputs/shm/shared_tape_input.hpp"
#include "feeds/outputs/tape/recorded_day.hpp"
#include "feeds/text/trades/trade_reader.hpp"
#include "feeds/wire/live/packet_recorder.hpp"
#include "feeds/wire/live/recall.hpp"

namespace tapeline::engine {
namespace {

using feeds::CaptureFeed;

/// A note comes at the end of a run, which for a live feed is a day too late.
void advise_on_options(const Plan& plan, Inputs& inputs, const Progress& progress) {
  for (OpenInput& input : inputs.all()) {
    const InputSpec& spec = plan.inputs[input.about().number];
    for (const feeds::Protocol* const protocol : feeds::catalogue().protocols) {
      if (const auto advice = spec.udp && protocol->advise != nullptr ? protocol->advise(spec.feed)
                                                                      : std::nullopt) {
        progress.say({input.name(), {}, *advice});
      }
    }
  }
}

/// Empty for a run that gives every trade and nothing else.
std::string selection_name_of(const JobSettings& job) {
  const std::set<std::string> symbols(job.symbols.begin(), job.symbols.end());
  std::string text = fmt::format("{}{}", fmt::join(symbols, ","), job.where.value_or(""));
  if (const Kinds kinds = job.all_kinds(); job.from || job.to || !kinds.are_trades_alone()) {
    text += fmt::format("/{}/{}/{:d}{:d}{:d}{:d}", job.from.value_or(""), job.to.value_or(""),
                        kinds.trades, kinds.quotes, kinds.levels, kinds.nbbo);
  }
  return text.empty() ? "" : fmt::format("{:x}", hash_of(text));
}

/// What the readers share. It is a base so that it outlives them.
struct TradeCommons {
  explicit TradeCommons(const Plan& plan) : spill_file(limits_of(plan).directory) {
    schema.spill_file = plan.is_live ? nullptr : &spill_file;
    if (const std::optional<Embedding>& shared = plan.embedding) {
      schema.names = shared->names;
      schema.first_input = shared->first_input;
      schema.reserve = shared->reserve;
      return;
    }
    schema.names = &own_names.emplace();
    if (plan.has_direct_feeds()) {
      own_names->reserve();
      feeds::reserve_for_decoders(own_reserve);
      schema.reserve = &own_reserve;
    }
  }

  feeds::SpillFile spill_file;
  std::optional<NameTable> own_names;
  tapeline::detail::Arena own_reserve;
  mutable feeds::XdpReceivers xdp;
  std::optional<feeds::RoundLots> lots;
  std::optional<feeds::Resumption> resumption;
  feeds::RecordingOrder recording_order;
  feeds::TradeSchema schema;
  feeds::StatusBoard statuses;
  std::atomic<std::int64_t> newest_trade{0};
  mutable feeds::nats::StopLine stop_line;
};

class TradePipeline final : private TradeCommons, public PortPipeline<Trade> {
 public:
  TradePipeline(const Plan& its_plan, Inputs& inputs, Progress& progress)
      : TradeCommons(its_plan),
        PortPipeline(its_plan),
        inputs_(&inputs),
        say_(progress.say),
        merged_inputs_(plan->first_inputs()),
        options_(merge_options_for(*plan, context.keys, merged_inputs_)) {
    static_cast<void>(
        TradeGroup(plan->job.group_by, *schema.names));  // It refuses an unknown column.
    context.names = schema.names;
    context.trade_key = schema.key = trade_key_of(plan->job);
    schema.needs_ts_recv = schema.key == &Trade::ts_recv || options_.max_ahead;
    route_statuses();
    context.is_on_receive_clock =
        plan->is_live &&
        (options_.max_ahead || std::ranges::any_of(plan->inputs, [](const InputSpec& input) {
           return input.udp.has_value();
         }));
    schema.keeps_recorded_order =
        plan->order == Order::stacked && !plan->job.stack && !plan->inputs.front().size;
    schema.recording_order = plan->is_a_series ? &recording_order : nullptr;
    // A user's graph may merge on any field, which in a loss record means something else.
    if (!plan->embedding) {
      schema.losses =
          plan->order == Order::exact ? feeds::Losses::before_next_trade : feeds::Losses::at_once;
    }
    notes = notes_on_coverage(*plan, inputs);
    advise_on_options(*plan, inputs, progress);
    context.kinds = schema.kinds = plan->job.all_kinds();
    schema.top = plan->job.top;
    schema.tells_ends = compares_books(*plan, inputs);
    context.is_cheap_to_read = schema.needs_books();  // A book gives a record for most messages.
    if (schema.kinds.quotes || schema.needs_nbbo()) {
      find_round_lots(*plan, inputs, *(schema.lots = &lots.emplace()));
    }
    select(inputs);
    schema.selection_name = selection_name_of(plan->job);
    schema.may_pass_held_trades =
        plan->grouped() ||
        std::ranges::any_of(options_.port_reorder, [](std::int64_t window) { return window > 0; });
    if (plan->recordings) {
      std::vector<Diagnostic> damage;
      const DayFiles& files = *plan->recordings;
      context.resumption = schema.resumption = &resumption.emplace();
      feeds::add_recordings(files.earlier_tapes, files.evening, *schema.names, *resumption, damage);
      feeds::add_recordings(files.tapes, std::nullopt, *schema.names, *resumption, damage);
      for (const Diagnostic& one : damage) {
        progress.say(ranked(Severity::warning, one));
      }
    }
    context.from = schema.selection.from;
    start_readers(inputs);
    if (plan->recordings) {
      recall(plan->recordings->packets, progress);
    }
    if (plan->order == Order::streaming && plan->has_one_merge &&
        std::ranges::any_of(inputs.all(), &OpenInput::is_capture)) {
      give_each_stream_a_port(progress);
    }
  }

  [[nodiscard]] bool can_spool(std::uint32_t port) const override {
    const feeds::FileFormat* const file = (*inputs_)[plan->ports[port].front()].format().file;
    return file == nullptr || file->feed != "tape";
  }

  [[nodiscard]] Spooled spool(std::uint32_t port, feeds::SortSpace& space) override {
    try {
      sorters[port] =
          feeds::spooled(make_sorter(*readers[port], feeds::SortPlan::narrow_window, space), space);
    } catch (const feeds::Disorder&) {
      return Spooled::unsorted;
    }
    return sorters[port] ? Spooled::done : Spooled::no_room;
  }

  // Only now, or the readings that went before would have reported them too.
  void start_sorters(std::span<const feeds::SortPlan> plans, feeds::SortSpace& space) override {
    schema.statuses = plan->drains() ? &statuses : nullptr;
    PortPipeline::start_sorters(plans, space);
  }

  [[nodiscard]] std::string listening() const override {
    std::vector<std::string> places;
    for (const auto& reader : readers) {
      if (const auto* const live = dynamic_cast<const feeds::LiveInput*>(reader.get())) {
        places.push_back(live->description());
      }
    }
    return places.empty()
               ? ""
               : fmt::format("listening on {}; {}.", fmt::join(places, " "), longest_wait());
  }

  // A socket is shown with the port that it was given, if any would do.
  [[nodiscard]] std::string title_of(std::uint32_t port) const override {
    const auto* const live = dynamic_cast<const feeds::LiveInput*>(readers[port].get());
    const std::string place = live != nullptr ? live->description() : PortPipeline::title_of(port);
    return plan->inputs[plan->ports[port].front()].udp ? place.substr(0, place.find(',')) : place;
  }

  [[nodiscard]] bool merges_as_it_reads() const noexcept override { return streams_.has_value(); }
  [[nodiscard]] AnySource make_merging_source() override {
    feeds::CaptureMergeSetup& setup = streams_.value().setup;
    setup.options = options_;
    if (schema.key == &Trade::ts_recv) {
      setup.options.max_ahead.reset();
    }
    setup.merge = make_timed_merge(
        {"merge", options_, plan->grouped() ? plan->job.group_by : std::vector<std::string>()},
        context);
    return {feeds::make_capture_merge(std::move(setup)), nullptr};
  }

  [[nodiscard]] Place place_of(const MergeError& error) const override {
    const Trade trade = dynamic_cast<const RecordError<Trade>&>(error).record();
    Place place = place_in(merged_inputs_[error.port()], error.record_number());
    if (streams_ && trade.knows(TradeField::seq)) {
      place.where += fmt::format(", with seq {}", trade.seq);
    }
    place.key = feeds::show_time(trade.*schema.key);
    return place;
  }
  [[nodiscard]] Place place_of(const feeds::Disorder& disorder, std::size_t port) const override {
    return place_in(plan->ports[port].front(), disorder.number());
  }

  void account(Report& summary, const CounterRegistry& counters,
               std::string_view merge_name) const override {
    PortPipeline::account(summary, counters, merge_name);
    for (std::size_t port = 0; port < readers.size(); ++port) {
      if (const auto* const captures = dynamic_cast<const CaptureFeed*>(readers[port].get())) {
        captures->require_a_feed();
        summary.ports[plan->ports[port].front()].tally = {};
        for (const feeds::StreamSummary& stream : captures->streams()) {
          summary.ports[stream.input].tally += stream.tally;
          summary.streams.push_back(stream);
        }
      } else if (const auto* const subject =
                     dynamic_cast<const feeds::nats::Reader*>(readers[port].get())) {
        const std::uint32_t input = plan->ports[port].front();
        summary.ports[input].position = subject->position().text();
        summary.ports[input].position_file = plan->inputs[input].nats->position_file;
        summary.duplicates += subject->duplicates();
      } else if (const auto* const live =
                     dynamic_cast<const feeds::LiveInput*>(readers[port].get());
                 live != nullptr && live->stream()) {
        summary.streams.push_back(live->stream().value());
      }
    }
    if (const std::uint64_t lost = statuses.lost(); lost > 0) {
      summary.losses.emplace_back(fmt::format(
          "{} status records came faster than an output took them, and were left out.", lost));
    }
    for (Report::Port& port : summary.ports) {
      port.late = 0;
      if (!schema.kinds.trades && schema.selection.keeps_all() && port.tally.taken == 0 &&
          port.tally.filtered > 0) {
        summary.notes.emplace_back(port.name, "", "it has none of the records that <<as>> names.");
      }
    }
    for (std::size_t port = 0; port < merged_inputs_.size(); ++port) {
      summary.ports[merged_inputs_[port]].late += late_on(port, counters, merge_name);
    }
  }

 private:
  // A status must not wait in a live merge, or in the replay of one.
  void route_statuses() {
    const bool has_handler = std::ranges::any_of(
        plan->job.handlers, [](const EventHandler& handler) { return handler.status != nullptr; });
    schema.keeps_statuses_in_place = plan->drains() ? plan->order == Order::stacked : has_handler;
    context.is_recording = plan->drains();
    context.statuses = plan->is_live ? &statuses : nullptr;
    context.has_statuses_in_place = schema.keeps_statuses_in_place;
    context.unpaced_statuses =
        plan->job.replay && !schema.keeps_statuses_in_place ? &statuses : nullptr;
  }

  [[nodiscard]] std::string longest_wait() const {
    if (plan->order == Order::stacked) {
      return "no trade waits";
    }
    if (!options_.max_hold) {
      return "with no hold, a trade waits for as long as a feed is quiet";
    }
    const bool waits_for_gaps =
        context.is_on_receive_clock && plan->job.gap_wait > *options_.max_hold;
    return fmt::format(
        "a trade waits {}at most {}{}", options_.late_target ? "a learned time, " : "",
        show_duration(*options_.max_hold),
        waits_for_gaps ? fmt::format(", or {} behind a gap", show_duration(plan->job.gap_wait))
                       : "");
  }

  [[nodiscard]] std::unique_ptr<Source<Trade>> source_of(
      const std::vector<std::uint32_t>& ports) override {
    const std::uint32_t port = ports.front();
    auto* const live = dynamic_cast<feeds::LiveInput*>(readers[port].get());
    if (live == nullptr) {
      return PortPipeline::source_of(ports);
    }
    const bool by_receive_time = schema.key == &Trade::ts_recv;
    return feeds::make_live_source(
        *live, {.has_hold = options_.max_hold.has_value(),
                .advances = plan->embedding ? plan->embedding->sends_marks
                                            : by_receive_time || !plan->grouped(),
                .window = options_.port_reorder.empty() ? 0 : options_.port_reorder[port],
                .newest_trade = by_receive_time ? &newest_trade : nullptr});
  }

  // The sockets are bound by now, so what comes meanwhile waits in them.
  void recall(std::span<const std::string> paths, const Progress& progress) {
    std::vector<feeds::LiveStream*> streams;
    for (const auto& reader : readers) {
      if (feeds::LiveStream* const stream = feeds::stream_of(*reader)) {
        streams.push_back(stream);
      }
    }
    std::ranges::for_each(feeds::recall_packets(paths, streams), progress.say);
  }

  void select(Inputs& inputs) {
    const JobSettings& job = plan->job;
    if (job.from || job.to || plan->has_expressions) {
      const std::optional<TimeModel> model = time_model(inputs);
      if (model && (job.from || job.to)) {
        schema.selection = select_by_time(job, *model, notes);
      }
      // With no rows, any time will do.
      context.read_time = model ? time_literals(job, *model, notes)
                                : [](std::string_view /*text*/) { return std::int64_t{0}; };
    }
    select_symbols(*plan, schema.selection);
  }

  /// Of the first input that has any.
  [[nodiscard]] std::optional<TimeModel> time_model(Inputs& inputs) const {
    for (const Port& port : plan->ports) {
      OpenInput& input = inputs[port.front()];
      feeds::TextTable* const table = input.table();
      if (table == nullptr || input.is_taq()) {
        return TimeModel{.zone = input.about().options.exchange_zone(),
                         .first = [this, &port] { return first_trade_time(*plan, port); }};
      }
      if (table->has_head() && table->head().has_rows()) {
        return TimeModel::of(feeds::event_times(*table));
      }
    }
    return std::nullopt;
  }

  void give_each_stream_a_port(Progress& progress) {
    streams_ = find_stream_ports(*plan, readers, schema, progress);
    merged_inputs_ = streams_->inputs;
    options_ = merge_options_for(*plan, context.keys, merged_inputs_);
    feeds::CaptureMergeSetup& setup = streams_->setup;
    setup.key = schema.key;
    setup.orders_advance_ports =
        schema.key == &Trade::ts_event && !plan->grouped() && !setup.shared_port;
    if (!std::ranges::all_of(plan->ports,
                             [&](const Port& port) { return plan->can_read_twice(port); }) &&
        setup.shared_port) {
      notes.emplace_back(
          "a piped capture cannot be searched for its streams first, so they share one window.");
    }
  }

  [[nodiscard]] Place place_in(std::uint32_t input, std::uint64_t number) const {
    const auto port = std::ranges::find(plan->ports, Port{input});
    const auto* const table =
        port == plan->ports.end()
            ? nullptr
            : dynamic_cast<const feeds::TableReader<Trade>*>(
                  readers[static_cast<std::size_t>(port - plan->ports.begin())].get());
    const std::uint64_t line = table != nullptr ? table->line_of(number) : 0;
    return {input, line > 0 ? fmt::format("line {}", line) : fmt::format("trade {}", number)};
  }

  [[nodiscard]] std::unique_ptr<Reader> open_reader(PortInputs inputs) const override {
    feeds::FeedInput& first = inputs.front()->about();
    if (std::optional<feeds::nats::ReaderOptions> subject = plan->inputs[first.number].nats) {
      subject->is_beside_feeds = plan->has_direct_feeds();
      return feeds::nats::open_reader(first, schema, *subject, stop_line);
    }
    if (const auto& shm = plan->inputs[first.number].shm) {
      return feeds::open_shared_tape(first, schema, *shm);
    }
    if (std::optional<feeds::UdpFeedOptions> udp = plan->inputs[first.number].udp) {
      udp->gap_wait = plan->job.gap_wait;
      const bool keeps_the_day =
          feeds::replay_service_of(feeds::protocol_named_by(first.options)).reach == 0;
      udp->from_first = udp->from_first || (plan->recordings && udp->recover && keeps_the_day);
      if (plan->recorder != nullptr) {
        plan->recorder->record(*udp);
      }
      udp->services.say = [say = say_](const Diagnostic& fault) {
        say(ranked(Severity::warning, fault));
      };
      return feeds::open_udp_feed(first, schema, *udp, xdp);
    }
    return open_trades(*plan, inputs, schema);
  }

  std::unique_ptr<feeds::Sorter<Trade>> make_sorter(Reader& reader, feeds::SortPlan sort_plan,
                                                    feeds::SortSpace& space) const override {
    auto sorter = feeds::make_sorter(reader, schema.key, sort_plan, space);
    if (const auto* const captures = dynamic_cast<const CaptureFeed*>(&reader)) {
      sorter = feeds::with_ties_by_stream(std::move(sorter), *captures, schema);
    }
    if (plan->embedding && plan->embedding->left_out != nullptr) {
      sorter = without_duplicates(std::move(sorter), *schema.names, *plan->embedding->left_out);
    }
    return sorter;
  }

  Inputs* inputs_;
  std::function<void(const Diagnostic&)> say_;
  std::optional<StreamPorts> streams_;
  std::vector<std::uint32_t> merged_inputs_;  // By port of the merge.
  MergeOptions options_;
};

}  // namespace

std::unique_ptr<Pipeline> make_trade_pipeline(const Plan& plan, Inputs& inputs,
                                              Progress& progress) {
  return std::make_unique<TradePipeline>(plan, inputs, progress);
}

}  // namespace tapeline::engine
