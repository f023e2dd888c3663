#include <algorithm>
#include <numeric>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/engine/cut.hpp>

#include "engine/inputs/bounds.hpp"
#include "engine/inputs/trade_readers.hpp"
#include "engine/outputs/output_spec.hpp"
#include "engine/plan/complete_plan.hpp"
#include "engine/plan/file_identity.hpp"
#include "engine/plan/path_options.hpp"
#include "engine/run/input_report.hpp"
#include "feeds/wire/cuts/capture_cut.hpp"

namespace tapeline::engine {
namespace {

OutputSpec output_of_cut(const Plan& plan) {
  if (plan.job.outputs.size() != 1) {
    throw UsageError("a cut is one file. Name it, as in -o cut.pcap.");
  }
  OutputSpec output = parse_output("-o", plan.job.outputs.front());
  const bool is_plain = !output.in_place && !output.is_numbered() && !output.rotate;
  if (!is_plain || (!output.is_capture() && (output.format || output.path != "-"))) {
    throw UsageError(fmt::format(
        "-o {}: a cut is one .pcap or .pcapng file, with .gz or .zst after it to compress it. For "
        "the trades themselves, use merge.",
        plan.job.outputs.front()));
  }
  const std::optional<FileIdentity> file = identity_of(output.path, STDOUT_FILENO);
  if (file && std::ranges::any_of(plan.inputs, [&file](const InputSpec& input) {
        return identity_of(input.path, STDIN_FILENO) == file;
      })) {
    throw UsageError(
        fmt::format("-o {}: the cut would replace its own input. Name another file.", output.path));
  }
  return output;
}

void require_files(const Plan& plan) {
  for (const InputSpec& input : plan.inputs) {
    if (input.is_live() || input.path == "-" || (!input.size && exists(input.path))) {
      throw UsageError(feeds::input_name(input.path),
                       "a cut reads its captures twice. Save this input to a file first.");
    }
  }
}

void require_captures(Inputs& inputs) {
  for (const OpenInput& input : inputs.all()) {
    if (!input.is_capture()) {
      throw UsageError(input.name(),
                       fmt::format("only captures can be cut, and its format is '{}'. Select its "
                                   "trades with merge.",
                                   input.description()));
    }
  }
}

void require_something(std::span<const feeds::StreamPlan> plans, const Report& report) {
  if (std::ranges::any_of(plans, &feeds::StreamPlan::is_in_cut)) {
    return;
  }
  std::string message =
      plans.empty() ? "no packet is of a known feed. To copy packets by capture time, merge them "
                      "into a .pcap file."
                    : "no feed has a message of that time and those symbols. `tapeline inspect` "
                      "shows which the captures have.";
  for (const std::vector<Diagnostic>* const findings : {&report.notes, &report.losses}) {
    message += findings->empty() ? "" : " Also, " + findings->front().unworded();
  }
  throw feeds::FeedError(message);
}

}  // namespace

Cut cut_captures(JobSettings job, Numbering numbering, Progress& progress) {
  if (!job.from && !job.to && job.symbols.empty()) {
    throw UsageError("say what the cut is to hold, with <<from>>, <<to>> or <<symbols>>.");
  }
  if (job.where) {
    throw UsageError("a cut is by time or by symbol. Leave <<where>> out.");
  }
  job.records = Records::trades;
  feeds::Workers workers(job.cpus);
  Plan plan = plan_of(job, &workers);
  const OutputSpec output = output_of_cut(plan);
  require_files(plan);
  Inputs inputs(plan);
  inputs.read_heads();
  require_captures(inputs);
  complete_plan(plan, inputs);

  Cut cut;
  feeds::CutOptions options{
      .selection =
          select_by_time(job,
                         {.zone = plan.inputs.front().feed.exchange_zone(),
                          .first = [&plan] { return first_trade_time(plan, plan.ports.front()); }},
                         cut.report.notes),
      .gap_wait = job.gap_wait,
      .renumbers = numbering == Numbering::renumbered,
      .is_pcapng = output.format == OutputFormat::pcapng,
      .workers = &workers};
  select_symbols(plan, options.selection);
  const std::unique_ptr<feeds::ByteSink> file =
      feeds::compressed(feeds::open_output(output.path), output.compression);

  std::atomic<std::uint64_t> read_again{0};
  const Progress::Stage stage(progress, [&] {
    return Progress::Reading{"cutting", inputs.bytes_read() + read_again.load(),
                             2 * inputs.total_size().value_or(0)};
  });
  Port all(inputs.size());
  std::iota(all.begin(), all.end(), 0U);
  const std::vector<feeds::StreamPlan> plans =
      feeds::plan_cut(captures_of(inputs.of(all)), options);
  add_input_notes(cut.report, inputs);
  require_something(plans, cut.report);

  const PortCopy copy(plan, all, read_again);
  const feeds::WrittenCut written =
      feeds::write_cut(captures_of(copy.inputs()), plans, options, *file);
  file->finish();
  file->commit();
  cut.packets = written.packets;
  std::ranges::copy(written.notes, std::back_inserter(cut.report.notes));
  for (const feeds::StreamPlan& stream : plans) {
    cut.trades += stream.trades;
  }
  return cut;
}

}  // namespace tapeline::engine
