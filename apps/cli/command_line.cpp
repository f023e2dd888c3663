// The only file that includes CLI11, which is slow to compile.

#include "command_line.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include <tapeline/feeds/detail/text/csv_record.hpp>
#include <tapeline/job/quantities.hpp>
#include <tapeline/job/usage_error.hpp>

namespace tapeline::cli {
namespace {

constexpr const char* merge_examples = R"(Examples:
  tapeline merge XNYS.csv.gz XPSX.csv.gz -o tape.csv
  tapeline merge 'day/*.csv,tz=America/New_York' --as trades --symbols IBM -o tape.jsonl.zst
  tapeline merge raw.txt,columns=time:symbol:price:size --rejects bad.csv -o tape.csv
  tail -f live.csv | tapeline merge - b.csv --reorder 60ms --max-hold 100ms
)";

constexpr const char* stack_examples = R"(Examples:
  tapeline stack 'days/*.csv.gz' --source-column file -o month.csv.zst
)";

constexpr const char* input_options = R"(
Input options, as in trades.csv,time=sip_timestamp,tz=America/New_York:
  time= symbol= price= size=  Name these columns
  columns=a:b:c  header=LINE  Name the columns of a file with no header; say where one is
  date=  tz=  unit=           The date or its column; the zone; s, ms, us or ns
  date_order=  decimal=       dmy or mdy; point or comma
  separator=  encoding=       Where the first lines mislead
  venue=  clock_offset=       The venue of its trades; a time to add to its times
  reorder=                    Its own window
)";

constexpr const char* exit_statuses = R"(
Exit status:
  0  done, nothing lost
  1  failed
  2  bad flags
  3  output written, but something was lost)";

// CLI11 would take -,tz=UTC for a flag and [a,b] for a list. No argument can hold a null.
constexpr char shield = '\0';

std::vector<std::string> shielded_in_reverse(std::span<const char* const> arguments) {
  std::vector<std::string> all(arguments.rbegin(), arguments.rend());
  for (std::string& argument : all) {
    if (argument.starts_with("-,") || argument.starts_with('[')) {
      argument.insert(0, 1, shield);
    }
  }
  return all;
}

std::string unshielded(const std::string& argument) {
  return argument.substr(argument.starts_with(shield) ? 1 : 0);
}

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
        ->each([set](const std::string& text) { set(unshielded(text)); })
        ->type_name(placeholder)
        ->group(heading_);
  }

  void text(const std::string& flag, const std::string& placeholder, const std::string& help,
            std::optional<std::string>& target) {
    value(flag, placeholder, help, [&target](const std::string& text) { target = text; });
  }

  /// `parse` is one of those in quantities.hpp.
  template <class Target, class Parse>
  void parsed(const std::string& flag, const std::string& placeholder, const std::string& help,
              Target& target, const Parse& parse) {
    value(flag, placeholder, help,
          [flag, &target, parse = parse](const std::string& text) { target = parse(flag, text); });
  }

  template <class Choice, class Target>
  void choice(const std::string& flag,
              const std::vector<std::pair<std::string_view, Choice>>& choices,
              const std::string& help, Target& target) {
    std::string names;
    for (const auto& choice : choices) {
      names.append(names.empty() ? "" : "|").append(choice.first);
    }
    parsed(flag, names, help, target, [choices](std::string_view name, std::string_view text) {
      return job::parse_choice(name, text, choices);
    });
  }

  void repeated(const std::string& flag, const std::string& placeholder, const std::string& help,
                std::vector<std::string>& target) {
    value(flag, placeholder, help, [&target](const std::string& text) { target.push_back(text); });
    command_->get_options().back()->take_all();
  }

  void toggle(const std::string& flag, const std::string& help, bool& target) {
    command_->add_flag(flag, target, help)->group(heading_);
  }

 private:
  CLI::App* command_;
  std::string heading_;
};

std::vector<std::string> parse_names(std::string_view flag, std::string_view text) {
  std::vector<std::string> names = job::parse_list(flag, text);
  for (std::string& name : names) {
    name = std::string(feeds::trimmed(name));
  }
  return names;
}

std::optional<std::chrono::nanoseconds> parse_limit(std::string_view flag, std::string_view text) {
  return text == "off" ? std::nullopt : std::optional(job::parse_duration(flag, text));
}

void add_output_flags(Flags flags, MergeCommand& command) {
  job::MergeJob& job = command.job;
  flags.repeated("-o,--output", "FILE",
                 ".csv, .tsv or .jsonl, then .gz or .zst; or null:. It takes ,spreadsheet=true "
                 "and ,format= and may repeat (default: CSV on standard output)",
                 job.outputs);
  flags.choice<job::Records>("--as",
                             {{"rows", job::Records::rows}, {"trades", job::Records::trades}},
                             "The inputs' own columns, or the tape's (default: rows)", job.records);
  flags.choice<bool>("--time-format", {{"ns", false}, {"iso", true}},
                     "How the times of trades are written (default: ns)", job.iso_times);
  flags.text("--source-column", "NAME", "Add a column that names each row's input",
             job.source_column);
  flags.text("--rejects", "FILE", "Set bad and rejected rows aside here, and go on", job.rejects);
  flags.text("--stats", "FILE", "Write the ledger, digest, ports and threads as JSON", job.report);
  flags.toggle("--allow-loss", "Exit 0, not 3, when something was lost", command.allow_loss);
}

void add_selection_flags(Flags flags, job::MergeJob& job) {
  flags.parsed("--symbols", "A,B", "Keep only these symbols", job.symbols, parse_names);
  flags.text("--from", "TIME", "Keep rows from this key on: 09:30, 2026-03-09T09:30", job.from);
  flags.text("--to", "TIME", "Keep rows before this key", job.to);
  flags.text("--tz", "ZONE", "The zone of those two (default: the first input's)", job.zone);
}

void add_key_flags(Flags flags, job::MergeJob& job) {
  using feeds::KeyType;
  flags.text("--key", "COLUMN", "For trades, ts_event or ts_recv (default: the time column)",
             job.key);
  flags.choice<KeyType>("--key-type",
                        {{"time", KeyType::time},
                         {"integer", KeyType::integer},
                         {"decimal", KeyType::decimal},
                         {"text", KeyType::text}},
                        "How keys compare (default: as the first rows suggest)", job.key_type);
}

void add_order_flags(Flags flags, job::MergeJob& job) {
  flags.choice<Ties>("--ties", {{"port", Ties::port}, {"arrival", Ties::arrival}},
                     "Equal keys leave in input order, or as they come (default: port)", job.ties);
  flags.parsed("--group-by", "A,B", "Promise only the order within each group of these columns",
               job.group_by, parse_names);
  flags.toggle("--sort", "Sort exactly, even if a pipe must be read to its end first", job.sort);
  flags.parsed("--memory", "SIZE", "For sorting; the rest goes to disk (default: 256MiB)",
               job.memory, job::parse_bytes);
  flags.text("--temp-dir", "DIR", "Where on disk (default: $TMPDIR or /tmp)", job.temp_dir);
}

void add_streaming_flags(Flags flags, job::MergeJob& job) {
  flags.parsed("--reorder", "WINDOW", "Sort rows that step back this far: 60ms, or in key units",
               job.reorder, job::parse_key_span);
  flags.choice<Late>("--late",
                     {{"pass", Late::pass}, {"reject", Late::reject}, {"fail", Late::fail}},
                     "Write a late row, leave it out, or stop (default: pass)", job.late);
  flags.parsed("--max-hold", "TIME|off", "The longest a row waits for a quiet pipe (default: off)",
               job.max_hold, parse_limit);
  flags.parsed("--max-ahead", "TIME|off", "How far ts_event may be past ts_recv (default: off)",
               job.max_ahead, parse_limit);
  flags.parsed("--buffer", "N",
               "The most rows in windows and groups (default: " + std::to_string(job.buffer) + ")",
               job.buffer, job::parse_count);
  flags.parsed("--groups", "N", "The most groups (default: " + std::to_string(job.groups) + ")",
               job.groups, job::parse_count);
}

void add_thread_flags(Flags flags, job::MergeJob& job) {
  flags.parsed("--cpus", "LIST", "The CPUs to use, as 2,4 or 0-3 (default: all allowed)", job.cpus,
               job::parse_cpus);
  flags.choice<Idle>("--idle",
                     {{"spin", Idle::spin}, {"backoff", Idle::backoff}, {"sleep", Idle::sleep}},
                     "How to wait for a pipe (default: backoff)", job.idle);
}

/// With the flags that merge and stack share.
CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help,
                      const std::string& examples, MergeCommand& command) {
  CLI::App& added = *app.add_subcommand(name, help);
  added.footer(examples + input_options + exit_statuses);
  added
      .add_option("INPUT", command.job.inputs,
                  "Text tables, plain, gzip or zstd: files, quoted patterns, pipes, or - for "
                  "standard input")
      ->type_name("")
      ->required();
  add_output_flags({added, "Output"}, command);
  add_selection_flags({added, "Selection"}, command.job);
  add_key_flags({added, "Key"}, command.job);
  add_thread_flags({added, "Threads"}, command.job);
  return added;
}

}  // namespace

std::optional<MergeCommand> parse_command_line(int argc, const char* const* argv) {
  CLI::App app("Merges trading feeds into one tape in timestamp order.", "tapeline");
  app.set_version_flag("--version", "tapeline " TAPELINE_VERSION);
  app.footer(std::string(merge_examples) + exit_statuses);
  app.require_subcommand(0, 1);
  MergeCommand command;
  CLI::App& merge =
      add_command(app, "merge", "Merge tables in timestamp order", merge_examples, command);
  add_order_flags({merge, "Order"}, command.job);
  add_streaming_flags({merge, "Streaming (any of the first four gives up the exact order)"},
                      command.job);
  const CLI::App& stack =
      add_command(app, "stack", "Put tables one under another", stack_examples, command);
  try {
    app.parse(shielded_in_reverse({argv + std::min(argc, 1), argv + argc}));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw job::UsageError(std::string(error.what()) + ". See tapeline " +
                          (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help.");
  }
  if (!merge.parsed() && !stack.parsed()) {
    throw job::UsageError(
        "name a command, as in: tapeline merge a.csv b.csv. See tapeline --help.");
  }
  std::ranges::transform(command.job.inputs, command.job.inputs.begin(), unshielded);
  command.job.stack = stack.parsed();
  return command;
}

}  // namespace tapeline::cli
