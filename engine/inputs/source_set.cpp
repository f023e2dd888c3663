#include "engine/inputs/source_set.hpp"

#include <algorithm>

#include "engine/inputs/order_check.hpp"
#include "engine/inputs/order_errors.hpp"
#include "engine/plan/complete_plan.hpp"

namespace tapeline::engine {
namespace {

using enum OperatorKind;

}  // namespace

/// Explains disorder while its reader can still say where it is, and tells of its end.
template <class T>
class SourceSet::WatchedSource final : public Source<T> {
 public:
  WatchedSource(SourceSet& sources, std::unique_ptr<Source<T>> inner) noexcept
      : sources_(&sources), inner_(std::move(inner)) {}

  void open(const Context& context) override { inner_->open(context); }

  [[nodiscard]] std::span<Doorbell* const> doorbells() noexcept override {
    return inner_->doorbells();
  }

  bool wind_down() override {
    const bool goes_on = inner_->wind_down();
    if (!goes_on) {
      sources_->source_ended();
    }
    return goes_on;
  }

  Step poll(std::chrono::nanoseconds now, Output<T>& output) override {
    try {
      const Step step = inner_->poll(now, output);
      if (step.done) {
        sources_->source_ended();
      }
      return step;
    } catch (const feeds::UnsortedPort& disorder) {
      sources_->known_plans_[disorder.port()] = feeds::SortPlan::whole;
      throw UnsortedInput(explain(disorder, sources_->pipeline(), sources_->plan()));
    }
  }

 private:
  SourceSet* sources_;
  std::unique_ptr<Source<T>> inner_;
};

SourceSet::SourceSet(const Wiring& wiring, std::size_t number) : wiring_(&wiring), number_(number) {
  const std::vector<std::size_t> sources = wiring.members_of(number, source);
  const std::vector<std::size_t> merges = wiring.members_of(number, merge);
  for (const std::size_t stage : sources) {
    source_of_argument_.insert(source_of_argument_.end(),
                               wiring[stage].spec->settings.inputs.size(), stage);
  }
  const bool is_chain = wiring.job().is_chain();
  const JobSettings job = is_chain ? wiring.job().settings : settings_with_inputs();
  plan_ = blaming(wiring[merges.empty() ? sources.front() : merges.front()].spec->written, {},
                  [&] { return plan_of(job); });
  key_type_ = job.key_type;
  only_merge_ = wiring.only_merge_of(number);
  plan_.has_one_merge = only_merge_.has_value();
  plan_.has_expressions = plan_.has_expressions || !is_chain;
  for (InputSpec& input : plan_.inputs) {
    const std::size_t stage = source_of_argument_[input.argument];
    input.has_error_port = !wiring.readers_of(stage, /*errors=*/true).empty();
    input.table.eager = input.table.eager || (!is_chain && job.stack && !input.size);
    input.joins = wiring.gatherer_of(stage).value_or(stage);
  }
}

JobSettings SourceSet::settings_with_inputs() const {
  JobSettings job = shared_settings();
  bool has_pipe = false;
  bool has_shared_tape = false;
  for (const std::size_t stage : wiring_->members_of(number_, source)) {
    const OperatorSpec& spec = *(*wiring_)[stage].spec;
    for (const std::string& argument : spec.settings.inputs) {
      for (const InputSpec& input :
           blaming(spec.written, "from", [&] { return parse_input(argument, job); })) {
        has_pipe = has_pipe || (!feeds::size_of_file(input.path) && !input.is_live());
        has_shared_tape = has_shared_tape || input.is_published();
      }
      job.inputs.push_back(argument);
    }
  }
  const bool has_merge = !wiring_->members_of(number_, merge).empty();
  const bool keeps_time = !wiring_->members_of(number_, heartbeat).empty();
  job.stack = job.records == Records::rows && !has_merge && !keeps_time;
  // A sorter would hold a pipe's records back, and only a merge asks for that.
  if ((has_pipe && !job.stack && !job.sort && (!has_merge || keeps_time)) ||
      (has_shared_tape && (keeps_time || has_merge))) {
    job.late = job.late.value_or(Late::pass);
  }
  return job;
}

JobSettings SourceSet::shared_settings() const {
  const std::vector<std::size_t> merges = wiring_->members_of(number_, merge);
  JobSettings job = merges.empty() ? JobSettings() : (*wiring_)[merges.front()].spec->settings;
  for (const std::size_t stage : merges) {
    const JobSettings& own = (*wiring_)[stage].spec->settings;
    job.late = job.late || !own.asks_for_streaming() ? job.late : Late::pass;
    job.max_hold = job.max_hold ? job.max_hold : own.max_hold;
    job.hold_is_learned = job.hold_is_learned || own.hold_is_learned;
    job.max_ahead = job.max_ahead ? job.max_ahead : own.max_ahead;
  }
  job.records = (*wiring_)[number_].content == Content::rows ? Records::rows : Records::trades;
  // With no key, a lone tape would keep its recorded order, which an exact merge cannot take.
  if (!merges.empty() && job.records == Records::trades) {
    job.key = job.key.value_or("ts_event");
  }
  const JobSettings& shared = wiring_->job().settings;
  const JobSettings& first = (*wiring_)[number_].spec->settings;
  job.kinds = first.kinds;
  job.top = first.top;
  job.lots = first.lots;
  job.with_quote = first.with_quote;
  job.folder = shared.folder;
  job.native_symbols = shared.native_symbols;
  job.keep_duplicates = shared.keep_duplicates;
  job.gap_wait = shared.gap_wait;
  job.idle = shared.idle;
  job.sort = shared.sort;
  job.memory = shared.memory;
  job.temp_dir = shared.temp_dir;
  job.protocols = shared.protocols;
  job.abandon = shared.abandon;
  return job;
}

void SourceSet::open(std::size_t source_sets, feeds::Workers& workers, Progress& progress) {
  attempt_.reset();
  plan_.workers = &workers;
  attempt_ = std::make_unique<Attempt>(plan_);
  Inputs& opened = attempt_->inputs;
  opened.read_heads();
  const Written& written = (*wiring_)[only_merge_.value_or(number_)].spec->written;
  blaming(written, {}, [&] { complete_plan(plan_, opened); });
  known_plans_.resize(plan_.ports.size());
  feeds::SortSpace::Limits limits = limits_of(plan_);
  limits.memory = std::max<std::size_t>(limits.memory / source_sets, std::size_t{64} << 10U);
  attempt_->space.emplace(limits, workers);
  attempt_->pipeline =
      blaming(written, {}, [&] { return make_pipeline(plan_, opened, key_type_, progress); });

  for (std::uint32_t input = 0; input < opened.size(); ++input) {
    if (plan_.inputs[input].has_error_port) {
      feeds::BadRecords& bad =
          attempt_->bad_records.try_emplace(source_of(input), plan_.input_names(), limits.directory)
              .first->second;
      opened[input].send_bad_records_to([&bad, input](auto... what) { bad.add(input, what...); });
    }
  }
}

bool SourceSet::check_order(bool may_spool, Progress& progress) {
  return plan_.order != Order::exact ||
         engine::check_order(plan_, *attempt_->pipeline, may_spool ? &attempt_->inputs : nullptr,
                             known_plans_, attempt_->space.value(), progress);
}

void SourceSet::stop_reading() noexcept { attempt_->pipeline.reset(); }

void SourceSet::start_sorters() {
  attempt_->pipeline->start_sorters(sort_plans_for(plan_, known_plans_), attempt_->space.value());
}

bool SourceSet::widen_keys_to_decimals() {
  if (!attempt_ || !attempt_->pipeline || plan_.order == Order::streaming || plan_.drains() ||
      key_type_ || pipeline().context.keys.type != feeds::KeyType::integer) {
    return false;
  }
  key_type_ = feeds::KeyType::decimal;
  known_plans_.clear();
  return true;
}

std::vector<SourceSet::SourcePort> SourceSet::take_ports(std::size_t stage) {
  std::vector<std::uint32_t> own;
  for (std::uint32_t port = 0; port < plan_.ports.size(); ++port) {
    if (source_of(plan_.ports[port].front()) == stage) {
      own.push_back(port);
    }
  }
  const bool is_stacked = plan_.order == Order::stacked;
  std::vector<SourcePort> ports(is_stacked ? 1 : own.size());
  for (std::size_t index = 0; index < ports.size(); ++index) {
    ports[index].source =
        attempt_->pipeline->make_source(is_stacked ? own : std::vector{own[index]});
    ports[index].first_input = plan_.ports[own[index]].front();
    ports[index].title = is_stacked && own.size() > 1 ? "" : pipeline().title_of(own[index]);
    watch(ports[index].source);
  }
  return ports;
}

AnySource SourceSet::take_merging_source() {
  AnySource any = attempt_->pipeline->make_merging_source();
  watch(any);
  return any;
}

std::unique_ptr<Source<feeds::Row>> SourceSet::take_bad_records(std::size_t stage) {
  return attempt_->bad_records.at(stage).source();
}

void SourceSet::watch(AnySource& any) {
  ++attempt_->sources_running;
  const auto wrap = [this]<class T>(std::unique_ptr<Source<T>>& inner) {
    if (inner) {
      inner = std::make_unique<WatchedSource<T>>(*this, std::move(inner));
    }
  };
  std::apply([&](auto&... each) { (wrap(each), ...); }, any);
}

// One source may read another's captures, so every error port stays open until the last has ended.
void SourceSet::source_ended() {
  if (--attempt_->sources_running == 0) {
    for (auto& [stage, bad] : attempt_->bad_records) {
      bad.close();
    }
  }
}

}  // namespace tapeline::engine
