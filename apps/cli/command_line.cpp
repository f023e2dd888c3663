// The only file that includes CLI11, which is slow to compile.

#include "command_line.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include <tapeline/job/quantities.hpp>
#include <tapeline/job/usage_error.hpp>

namespace tapeline::cli {
namespace {

constexpr const char* examples = R"(Examples:
  tapeline merge XNYS.csv.gz XPSX.csv.gz -o tape.csv
  tapeline merge day/*.csv --key sip_timestamp --stats stats.json -o tape.csv
  zstd -dc a.csv.zst | tapeline merge - b.csv --reorder 60ms --late fail

Exit status:
  0  done, nothing lost
  1  failed
  2  bad flags
  3  output written, but something was lost)";

/// Adds flags that take one value, under one heading of the help.
class Flags {
 public:
  using Setter = std::function<void(const std::string&)>;

  Flags(CLI::App& command, std::string heading)
      : command_(&command), heading_(std::move(heading)) {}

  void value(const std::string& flag, const std::string& placeholder, const std::string& help,
             const Setter& set) {
    command_->add_option(flag)
        ->description(help)
        ->each(set)
        ->type_name(placeholder)
        ->group(heading_);
  }

  template <class Choice>
  void choice(const std::string& flag, const std::vector<std::pair<std::string, Choice>>& choices,
              const std::string& help, Choice& target) {
    std::string names;
    for (const auto& choice : choices) {
      names += (names.empty() ? "" : "|") + choice.first;
    }
    value(flag, names, help, [flag, names, choices, &target](const std::string& text) {
      const auto found = std::ranges::find(choices, text, &std::pair<std::string, Choice>::first);
      if (found == choices.end()) {
        throw job::UsageError(flag + ": '" + text + "' is not one of " + names + ".");
      }
      target = found->second;
    });
  }

 private:
  CLI::App* command_;
  std::string heading_;
};

void add_order_flags(Flags flags, job::MergeJob& job) {
  flags.value("--key", "COLUMN", "Integers or ISO 8601 times (default: the time column)",
              [&job](const std::string& text) { job.key = text; });
  flags.choice("--ties", {{"port", Ties::port}, {"arrival", Ties::arrival}},
               "Equal keys leave in input order, or as they come (default: port)", job.ties);
  flags.value(
      "--group-by", "A,B", "Order each group of these columns on its own",
      [&job](const std::string& text) { job.group_by = job::parse_list("--group-by", text); });
  flags.value("--groups", "N", "The most groups (default: " + std::to_string(job.groups) + ")",
              [&job](const std::string& text) { job.groups = job::parse_count("--groups", text); });
  flags.value("--buffer", "N",
              "The most rows in windows and groups (default: " + std::to_string(job.buffer) + ")",
              [&job](const std::string& text) { job.buffer = job::parse_count("--buffer", text); });
}

void add_streaming_flags(Flags flags, job::MergeJob& job) {
  flags.value(
      "--reorder", "WINDOW", "Sort rows that step back this far: 60ms, or in key units",
      [&job](const std::string& text) { job.reorder = job::parse_key_span("--reorder", text); });
  flags.choice("--late", {{"pass", Late::pass}, {"reject", Late::reject}, {"fail", Late::fail}},
               "Write a late row, leave it out, or stop (default: pass)", job.late);
  flags.value("--max-hold", "TIME|off", "The longest a row waits for a quiet pipe (default: off)",
              [&job](const std::string& text) {
                if (text != "off") {
                  job.max_hold = job::parse_duration("--max-hold", text);
                }
              });
}

void add_output_flags(Flags flags, job::MergeJob& job) {
  flags.value("-o,--output", "FILE", "A CSV file, or null: (default: standard output)",
              [&job](const std::string& text) { job.output = text; });
  flags.value("--stats", "FILE", "Write the ledger, digest, ports and threads as JSON",
              [&job](const std::string& text) { job.report = text; });
}

void add_thread_flags(Flags flags, job::MergeJob& job) {
  flags.value("--cpus", "LIST", "The CPUs to use, as 2,4 or 0-3 (default: all allowed)",
              [&job](const std::string& text) { job.cpus = job::parse_cpus("--cpus", text); });
  flags.choice("--idle", {{"spin", Idle::spin}, {"backoff", Idle::backoff}, {"sleep", Idle::sleep}},
               "How to wait for a pipe (default: backoff)", job.idle);
}

CLI::App& add_merge(CLI::App& app, MergeCommand& command) {
  CLI::App& merge = *app.add_subcommand("merge", "Merge sorted CSV files in timestamp order");
  job::MergeJob& job = command.job;
  merge.add_option("INPUT", job.inputs, "CSV files or pipes, plain or gzip; - is standard input")
      ->type_name("")
      ->required();
  add_output_flags({merge, "Output"}, job);
  merge.add_flag("--allow-loss", command.allow_loss, "Exit 0, not 3, when something was lost")
      ->group("Output");
  add_order_flags({merge, "Order"}, job);
  add_streaming_flags({merge, "Streaming (any of these accepts unsorted input)"}, job);
  add_thread_flags({merge, "Threads"}, job);
  return merge;
}

}  // namespace

std::optional<MergeCommand> parse_command_line(int argc, const char* const* argv) {
  CLI::App app("Merges trading feeds into one tape in timestamp order.", "tapeline");
  app.set_version_flag("--version", "tapeline " TAPELINE_VERSION);
  app.footer(examples);
  app.require_subcommand(0, 1);
  MergeCommand command;
  const CLI::App& merge = add_merge(app, command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw job::UsageError(std::string(error.what()) + ". See tapeline " +
                          (merge.parsed() ? "merge --help." : "--help."));
  }
  if (!merge.parsed()) {
    throw job::UsageError(
        "name a command, as in: tapeline merge a.csv b.csv. See tapeline --help.");
  }
  // "--max-hold off" is the default, so it asks for nothing.
  command.job.streaming =
      merge.count("--reorder") + merge.count("--late") > 0 || command.job.max_hold.has_value();
  return command;
}

}  // namespace tapeline::cli
