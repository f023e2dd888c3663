// The graph that a command's flags, or a Job's settings, stand for.
#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/plan/live_spec.hpp"
#include "engine/plan/path_options.hpp"
#include "engine/wiring/job_graph.hpp"

namespace tapeline::engine {
namespace {

std::optional<Records> implied_by(const OutputSpec& output) {
  if (output.is_capture()) {
    return output.is_raw ? Records::trades : Records::packets;
  }
  return output.format == OutputFormat::tape || output.is_published()
             ? std::optional(Records::trades)
             : std::nullopt;
}

/// The handlers' overloads say what a job gives, but must not change what its outputs hold.
std::optional<Kinds> kinds_for(const JobSettings& job) {
  Kinds wanted{.trades = job.handlers.empty() || job.with_quote};
  for (const EventHandler& handler : job.handlers) {
    for (const auto kind : {&Kinds::trades, &Kinds::quotes, &Kinds::levels, &Kinds::nbbo}) {
      wanted.*kind = wanted.*kind || handler.wanted.*kind;
    }
  }
  if (job.kinds || wanted.are_trades_alone()) {
    return job.kinds;
  }
  if (!job.outputs.empty() || !job.sinks.empty() || !job.operators.empty()) {
    throw UsageError(
        "a handler takes more than trades, and the job's outputs and operators get all that it "
        "does. Say which kinds they are with <<as>>, as in trades,quotes.");
  }
  return wanted;
}

/// Empty if it is left to the inputs.
std::optional<Records> records_for(const JobSettings& job, const std::vector<OutputSpec>& outputs) {
  std::optional<Records> records = job.records;
  if (!records && (job.kinds || job.with_quote || job.bars)) {
    records = Records::trades;
  }
  for (const OutputSpec& output : outputs) {
    records = records ? records : implied_by(output);
  }
  if (job.has_own_nodes() && records.value_or(Records::trades) != Records::trades) {
    throw UsageError(
        "operators, sinks and handlers take trades, and this job merges rows or packets. Leave "
        "them out.");
  }
  const bool needs_trades =
      job.has_own_nodes() || std::ranges::any_of(outputs, &OutputSpec::is_database);
  return !records && needs_trades ? Records::trades : records;
}

void check_holds(const OutputSpec& output, std::optional<Records> records) {
  const std::optional<Records> implied = implied_by(output);
  if (implied ? implied != records : records == Records::packets) {
    throw UsageError(fmt::format(
        "-o {}: one run merges one kind of record. A capture holds only packets, a tape only "
        "trades, and a table rows or trades. Change <<as>>, or write it in a run of its own.",
        output.path));
  }
  if ((output.is_binary() || output.is_parquet()) && output.path == "-" &&
      ::isatty(STDOUT_FILENO) != 0) {
    throw UsageError("the output is binary, and would garble the terminal. Name a file with -o.");
  }
}

/// It also settles what the job merges, as far as the outputs say.
std::vector<OutputSpec> outputs_of(JobSettings& job) {
  if (send_options_of(job)) {
    job.records = Records::packets;
    return {};
  }
  const bool prints = job.outputs.empty() && job.sinks.empty() && job.handlers.empty();
  std::vector<OutputSpec> outputs;
  for (const std::string& argument : prints ? std::vector<std::string>{"-"} : job.outputs) {
    OutputSpec& output = outputs.emplace_back(parse_output("-o", argument));
    output.style.iso_times = job.iso_times;
    output.is_raw = output.is_capture() && has_udp_input(job.inputs);
  }
  job.kinds = kinds_for(job);
  job.records = records_for(job, outputs);
  for (OutputSpec& output : outputs) {
    if (job.records == Records::packets) {
      output.format = output.format.value_or(OutputFormat::pcap);
    }
    if (job.bars && !output.is_raw && implied_by(output)) {
      throw UsageError(fmt::format(
          "-o {}: bars are a table. Name a file such as bars.csv, or leave <<bars>> out.",
          output.path));
    }
    check_holds(output, job.records);
  }
  return outputs;
}

void settle_bars(JobSettings& job) {
  if (!job.bars) {
    if (job.prices != BarPrices::eligible) {
      throw UsageError("<<prices>> says which trades set the prices of bars. Add <<bars=1m>>.");
    }
    return;
  }
  if (job.records.value_or(Records::trades) != Records::trades ||
      !job.all_kinds().are_trades_alone() || send_options_of(job)) {
    throw UsageError(
        "<<bars>> are made of trades alone, and written as a table. Leave out <<as>>, "
        "<<with-quote>> and any udp:// output.");
  }
  if (job.stack || !job.group_by.empty()) {
    throw UsageError("<<bars>> need all trades in time order. Use merge, with no <<group-by>>.");
  }
  if (job.source_column) {
    throw UsageError("a bar may have trades of several inputs. Leave <<source-column>> out.");
  }
  if (!job.sinks.empty() || !job.handlers.empty()) {
    throw UsageError("sinks and handlers take trades, and <<bars>> gives none. Name an output.");
  }
  // A lone tape would otherwise be passed on as it is, with no clock and its late trades unsorted.
  if (std::ranges::any_of(job.inputs, is_url)) {
    job.late = job.late.value_or(Late::pass);
  } else if (!job.replay) {
    job.key = job.key.value_or("ts_event");
    // The reading must go on past the last bar, since a bust may come at any time.
    if (job.to && !job.asks_for_streaming()) {
      const std::string time = boost::replace_all_copy(*std::exchange(job.to, {}), "'", "''");
      job.where =
          fmt::format("{}{} < '{}'", job.where ? "(" + *job.where + ") and " : "", *job.key, time);
    }
  }
}

OutputSpec rejects_of(const std::string& argument) {
  OutputSpec rejects = parse_output("<<rejects>>", argument);
  if (rejects.is_binary() || rejects.is_published()) {
    throw UsageError(fmt::format(
        "<<rejects>> {}: rejects are a table. Name a .csv, .tsv or .jsonl file.", rejects.path));
  }
  return rejects;
}

/// Adds operators, each of which reads the last that was not a sink.
class Chain {
 public:
  explicit Chain(JobGraph& job) noexcept : job_(&job) {}

  OperatorSpec& add(const std::string& name, OperatorKind kind) {
    if (std::ranges::count(job_->operators, name, &OperatorSpec::name) > 0) {
      throw UsageError(
          fmt::format("two of the job's nodes are named '{}'. Give yours another name.", name));
    }
    OperatorSpec& spec = job_->operators.emplace_back(OperatorSpec{.name = name, .kind = kind});
    if (!end_.empty()) {
      spec.inputs = {{.from = end_}};
    }
    if (kind != OperatorKind::sink) {
      end_ = name;
    }
    if (kind != OperatorKind::sink && kind != OperatorKind::pacer) {
      error_ports_.push_back({.from = name, .errors = true});
    }
    return spec;
  }

  [[nodiscard]] const std::vector<InputLink>& error_ports() const noexcept { return error_ports_; }

 private:
  JobGraph* job_;
  std::string end_;
  std::vector<InputLink> error_ports_;
};

void add_bars_to(Chain& chain, const JobSettings& settings) {
  // A market that falls quiet must still close its last bars.
  if (std::ranges::any_of(settings.inputs, is_url)) {
    OperatorSpec& heartbeat = chain.add("heartbeat", OperatorKind::heartbeat);
    heartbeat.interval = settings.bars.value();
    heartbeat.slack = std::chrono::seconds(1);
  }
  OperatorSpec& bars = chain.add("bars", OperatorKind::bars);
  bars.interval = settings.bars.value();
  bars.settings.prices = settings.prices;
  bars.settings.lots = settings.lots;
}

}  // namespace

JobGraph chain_of(JobSettings settings) {
  if (settings.inputs.empty()) {
    throw UsageError("the job has no input. Give it one.");
  }
  settle_bars(settings);
  std::vector<OutputSpec> outputs = outputs_of(settings);
  JobGraph job{.name = settings.replay ? "replay" : "merge", .settings = settings};
  Chain chain(job);
  chain.add("inputs", OperatorKind::source).settings = settings;
  chain.add("merge", OperatorKind::merge).settings = settings;
  for (const auto& own : settings.operators) {
    require_name("Job::add", own.name);
    chain.add(own.name, OperatorKind::own).settings.operators = {own};
  }
  // After the merge, so that what is left out still moves its port on.
  if (settings.where) {
    chain.add("where", OperatorKind::filter).where = *settings.where;
  }
  if (settings.replay) {
    chain.add("pacer", OperatorKind::pacer);
  }
  if (settings.bars) {
    add_bars_to(chain, settings);
  }
  if (!outputs.empty() || !settings.handlers.empty() || settings.sinks.empty()) {
    OperatorSpec& sink = chain.add("output", OperatorKind::sink);
    sink.parsed_outputs = std::move(outputs);
    sink.settings.source_column = settings.source_column;
    sink.settings.handlers = settings.handlers;
  }
  for (const auto& own : settings.sinks) {
    require_name("Job::sink", own.name);
    OperatorSpec& sink = chain.add(own.name, OperatorKind::sink);
    sink.settings.source_column = settings.source_column;  // It is part of the digest.
    sink.settings.sinks = {own};
  }
  if (settings.rejects) {
    OperatorSpec& sink = chain.add("rejects", OperatorKind::sink);
    sink.inputs = chain.error_ports();
    sink.parsed_outputs = {rejects_of(*settings.rejects)};
  }
  return job;
}

}  // namespace tapeline::engine
