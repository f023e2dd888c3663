#include <cerrno>

#include <unistd.h>

#include <tapeline/engine/job.hpp>

#include "engine/plan/plan.hpp"
#include "engine/run/job_runner.hpp"
#include "engine/wiring/job_plan.hpp"
#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline {

Job Job::from_file(const std::string& path) {
  Job job;
  job.file_ = std::make_shared<const engine::JobGraph>(engine::read_job_file(path));
  job.settings_ = job.file_->settings;
  return job;
}

Job& Job::input(std::string argument) {
  settings_.inputs.push_back(std::move(argument));
  return *this;
}

Job& Job::output(std::string argument) {
  settings_.outputs.push_back(std::move(argument));
  return *this;
}

Job& Job::set(std::string_view option, std::string_view value) {
  engine::set_option(settings_, option, value);
  return *this;
}

Job& Job::protocol(FeedProtocol protocol) {
  settings_.protocols.push_back(std::move(protocol));
  return *this;
}

Job& Job::add(std::string name, decltype(OwnNode<Operator<Trade, Trade>>::make) make) {
  settings_.operators.push_back({std::move(name), std::move(make)});
  return *this;
}

Job& Job::sink(std::string name, decltype(OwnNode<Sink<Trade>>::make) make) {
  settings_.sinks.push_back({std::move(name), std::move(make)});
  return *this;
}

engine::JobGraph Job::graph() const {
  const JobSettings& own = settings_;
  // These describe a chain, and a file would silently leave them out.
  if (file_ && (!own.inputs.empty() || !own.outputs.empty() || own.has_own_nodes() || own.replay ||
                own.rejects || own.where || own.from || own.to || !own.symbols.empty() || own.key ||
                own.key_type || !own.group_by.empty() || own.asks_for_streaming() || own.stack ||
                own.records || own.kinds || own.with_quote || own.lots ||
                own.top != TopKind::best || own.source_column || own.iso_times ||
                own.zone != file_->settings.zone || own.ties != file_->settings.ties ||
                own.buffer != file_->settings.buffer || own.groups != file_->settings.groups)) {
    throw UsageError(file_->path,
                     "a job file names its own inputs, operators and outputs, and their options. "
                     "Set only what tapeline run has a flag for.");
  }
  engine::JobGraph job = file_ ? *file_ : engine::chain_of(own);
  if (file_) {
    job.settings = own;
  }
  engine::place_operators(job);
  return job;
}

Report Job::run(Progress& progress) const { return engine::run_job(graph(), progress); }

Report Job::run() const {
  Progress unwatched;
  return run(unwatched);
}

GraphPlan Job::plan(const std::string& topology) const {
  return engine::plan_job(graph(), topology);
}

std::vector<Diagnostic> Job::check() const { return engine::check_job(graph()); }

JobInputs Job::inputs() const {
  const engine::Plan plan = engine::plan_of(settings_);
  JobInputs inputs{.all = {}, .any_is_live = plan.is_live};
  for (const engine::InputSpec& input : plan.inputs) {
    if (!input.is_live() && input.path != "-" && ::access(input.path.c_str(), R_OK) != 0) {
      throw feeds::file_error(input.path, "open", errno);
    }
    inputs.all.push_back({input.name(), input.size});
  }
  return inputs;
}

std::vector<std::string> Job::outputs() const {
  std::vector<std::string> all = settings_.outputs;
  for (const engine::OperatorSpec& spec :
       file_ ? std::span(file_->operators) : std::span<const engine::OperatorSpec>()) {
    all.insert(all.end(), spec.settings.outputs.begin(), spec.settings.outputs.end());
  }
  return all;
}

Wording Job::wording() const noexcept { return file_ ? engine::as_job_key : as_flag; }

}  // namespace tapeline
