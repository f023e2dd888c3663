#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/handler.hpp>
#include <tapeline/engine/job_settings.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/report.hpp>
#include <tapeline/feeds/errors.hpp>
#include <tapeline/pinning/plan.hpp>

namespace tapeline {

namespace engine {
struct JobGraph;
}

/// What is known of a job's inputs before any is opened.
struct JobInputs {
  struct Input {
    std::string name;
    std::optional<std::uint64_t> size;  ///< Of a file, which can be read again.
  };

  std::vector<Input> all;
  bool any_is_live = false;
};

/// Inputs, a merge and outputs: all that the command can run.
///
///     tapeline::Job job;
///     job.input("nyse.pcap").input("psx.pcap,venue=XPSX").output("day.tape");
///     const tapeline::Report report = job.run();
///
/// A job is a description, which may be copied and run any number of times. What is asked for
/// wrongly throws UsageError, and an input or output that cannot be used throws feeds::FeedError.
class Job {
 public:
  Job() = default;
  explicit Job(JobSettings settings) noexcept : settings_(std::move(settings)) {}
  /// The job that a file describes. It takes options and protocols, and no other nodes.
  [[nodiscard]] static Job from_file(const std::string& path);

  /// These take what the command does, such as "udp://233.54.12.111:26477,feed=itch".
  Job& input(std::string argument);
  Job& output(std::string argument);
  /// `option` is a flag without its dashes, as in set("max-hold", "200us") or set("no-pin").
  Job& set(std::string_view option, std::string_view value = "true");
  /// The same, as typed values.
  [[nodiscard]] JobSettings& settings() noexcept { return settings_; }
  [[nodiscard]] const JobSettings& settings() const noexcept { return settings_; }

  /// An input whose feed= is the protocol's name is read with it.
  Job& protocol(FeedProtocol protocol);
  /// Operators follow the merge in the order in which they are added, and come before `where` and
  /// every output. `top` and the metrics show each under its name.
  Job& add(std::string name, decltype(OwnNode<Operator<Trade, Trade>>::make) make);
  /// A sink has a thread of its own, and may block.
  Job& sink(std::string name, decltype(OwnNode<Sink<Trade>>::make) make);
  /// Calls `handler` with each Trade, Quote, Level, Nbbo and Status that it has an overload for, as
  /// an EventHandler is called. An overload may take Names or the NameTable after the event. The
  /// handler must outlive run().
  template <class Handler>
  Job& on(Handler& handler);

  /// Runs it to its end. Files get their names only then, and only if it has not failed.
  /// Also throws CpuError and feeds::OutputClosed. The process should ignore SIGPIPE and SIGXFSZ.
  Report run(Progress& progress) const;
  Report run() const;  // NOLINT(modernize-use-nodiscard): the outputs may be all that is wanted

  /// Checks the job, and says where it would run on this machine or on `topology`. It opens no
  /// input, and none need exist.
  [[nodiscard]] GraphPlan plan(const std::string& topology = {}) const;
  /// Looks for what would stop run() at its start, and opens no feed and makes no file. It throws
  /// for a mistake in the job, as run() would. What this host lacks is returned, as errors.
  [[nodiscard]] std::vector<Diagnostic> check() const;
  /// Those that input() was given. Throws if a file is not there.
  [[nodiscard]] JobInputs inputs() const;
  /// Those of output(), or of a file's sinks.
  [[nodiscard]] std::vector<std::string> outputs() const;
  /// How its user names options: as flags, or as the keys of its file.
  [[nodiscard]] Wording wording() const noexcept;

 private:
  template <class Event, class Handler>
  static constexpr bool takes = detail::TakesEvent<Handler, Event, NameTable>;

  [[nodiscard]] engine::JobGraph graph() const;

  JobSettings settings_;
  std::shared_ptr<const engine::JobGraph> file_;
};

template <class Handler>
Job& Job::on(Handler& handler) {
  constexpr Kinds wanted{takes<Trade, Handler>, takes<Quote, Handler>, takes<Level, Handler>,
                         takes<Nbbo, Handler>};
  static_assert(detail::HandlerOf<Handler, NameTable, Trade, Quote, Level, Nbbo, Status>,
                "a handler needs an overload for const Trade&, const Quote&, const Level&, const "
                "Nbbo& or const Status&, and each may take only Names or a const NameTable& after "
                "the event");
  EventHandler& events = settings_.handlers.emplace_back();
  if constexpr (wanted.count() > 0) {
    events.wanted = wanted;
    events.trades = [&handler](std::span<const Item<Trade>> records, const NameTable& names) {
      for (const Item<Trade>& record : records) {
        detail::give_record(handler, record.value, names);
      }
    };
  }
  if constexpr (takes<Status, Handler>) {
    events.status = [&handler](const Status& status, const NameTable& names) {
      detail::give_event(handler, status, names);
    };
  }
  return *this;
}

}  // namespace tapeline
