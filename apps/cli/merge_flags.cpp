#include "merge_flags.hpp"

#include <charconv>

#include <tapeline/engine/job_file.hpp>

#include "feeds/text/table/csv_record.hpp"

namespace tapeline::cli {
namespace {

std::vector<std::string> parse_names(std::string_view flag, std::string_view text) {
  std::vector<std::string> names = job::parse_list(flag, text);
  for (std::string& name : names) {
    name = std::string(feeds::trimmed(name));
  }
  return names;
}

std::optional<double> parse_speed(std::string_view flag, std::string_view text) {
  double speed = 0;
  const std::string_view rest(std::from_chars(text.begin(), text.end(), speed).ptr, text.end());
  const bool is_number = (rest.empty() || rest == "x") && speed >= 1e-9 && speed <= 1e12;
  if (!is_number && text != "max") {
    throw job::UsageError(std::string(flag) + ": '" + std::string(text) +
                          "' is not a speed. Give one above 0, such as 0.5 or 10, or max.");
  }
  return is_number ? std::optional(speed) : std::nullopt;
}

void add_output_flags(const Flags& flags, MergeCommand& command) {
  job::MergeJob& job = command.job;
  flags.repeated("-o,--output", "OUTPUT",
                 ".csv, .tsv, .jsonl, .tape, .pcap or .pcapng, then .gz or .zst; .sqlite; "
                 "shm://NAME; nats://HOST:PORT/SUBJECT; udp://HOST:PORT; or null:. It takes "
                 ",spreadsheet=true ,format= ,table= ,append=true and ,on_full=drop, and may "
                 "repeat (default: CSV on "
                 "standard output)",
                 job.outputs);
  using job::Records;
  flags.choice<Records>(
      "--as", {{"rows", Records::rows}, {"trades", Records::trades}, {"packets", Records::packets}},
      "What to merge (default: packets for a capture output, rows among plain tables, or else "
      "trades)",
      job.records);
  flags.choice("--time-format", job::iso_time_words,
               "How the times of trades are written (default: ns)", job.iso_times);
  flags.text("--source-column", "NAME", "Add a column that names each row's input",
             job.source_column);
  flags.text("--rejects", "FILE", "Set bad and rejected rows aside here, and go on", job.rejects);
  add_report_flags(flags, job, command.allow_loss);
}

void add_selection_flags(const Flags& flags, job::MergeJob& job) {
  flags.parsed("--symbols", "A,B", "Keep only these symbols", job.symbols, parse_names);
  flags.text("--from", "TIME", "Keep rows from this key on: 09:30, 2026-03-09T09:30", job.from);
  flags.text("--to", "TIME", "Keep rows before this key", job.to);
  flags.text("--where", "EXPR", "Keep rows for which this is true: 'size >= 100'", job.where);
  flags.text("--tz", "ZONE", "The zone of the times in those three (default: the first input's)",
             job.zone);
}

void add_key_flags(const Flags& flags, job::MergeJob& job) {
  flags.text("--key", "COLUMN", "For trades, ts_event or ts_recv (default: the time column)",
             job.key);
  flags.choice("--key-type", job::key_type_words,
               "How keys compare (default: as the first rows suggest)", job.key_type);
}

void add_order_flags(const Flags& flags, job::MergeJob& job) {
  flags.choice("--ties", job::ties_words,
               "Equal keys leave in input order, or as they come (default: port)", job.ties);
  flags.parsed("--group-by", "A,B", "Promise only the order within each group of these columns",
               job.group_by, parse_names);
  add_sorting_flags(flags, job);
}

void add_streaming_flags(const Flags& flags, job::MergeJob& job) {
  flags.parsed("--reorder", "WINDOW", "Sort rows that step back this far: 60ms, or in key units",
               job.reorder, job::parse_key_span);
  flags.choice("--late", job::late_words, "Write a late row, leave it out, or stop (default: pass)",
               job.late);
  flags.value("--max-hold", "TIME|off",
              "The longest a row waits for a quiet input (default: the window and 1ms if live, or "
              "else off)",
              [&job](const std::string& text) {
                job.max_hold = job::parse_limit("--max-hold", text);
                job.hold_is_off = !job.max_hold;
              });
  flags.value("--max-ahead", "TIME|off",
              "How far ts_event may be past ts_recv (default: 1s if live, or else off)",
              [&job](const std::string& text) {
                job.max_ahead = job::parse_limit("--max-ahead", text);
                job.ahead_is_off = !job.max_ahead;
              });
  flags.parsed("--buffer", "N",
               "The most rows in windows and groups (default: " + std::to_string(job.buffer) + ")",
               job.buffer, job::parse_count);
  flags.parsed("--groups", "N", "The most groups (default: " + std::to_string(job.groups) + ")",
               job.groups, job::parse_count);
}

void add_thread_flags(const Flags& flags, job::MergeJob& job) {
  flags.parsed("--cpus", "LIST", "The CPUs to use, as 2,4 or 0-3 (default: all allowed)", job.cpus,
               job::parse_cpus);
  flags.toggle("--no-pin", "Let the OS move its threads, as runs that share a host need",
               job.unpinned);
  flags.choice("--idle", job::idle_words,
               "How to wait for input (default: spin if live, or else backoff)", job.idle);
}

}  // namespace

void add_report_flags(const Flags& flags, job::MergeJob& job, bool& allow_loss) {
  flags.text("--stats", "FILE", "Write the ledger, digest, ports and threads as JSON", job.report);
  flags.toggle("--allow-loss", "Exit 0, not 3, when something was lost", allow_loss);
}

void add_sorting_flags(const Flags& flags, job::MergeJob& job) {
  flags.toggle("--sort", "Sort exactly, even if a pipe must be read to its end first", job.sort);
  flags.parsed("--memory", "SIZE", "For sorting; the rest goes to disk (default: 256MiB)",
               job.memory, job::parse_memory);
  flags.text("--temp-dir", "DIR", "Where on disk (default: $TMPDIR or /tmp)", job.temp_dir);
}

void add_input_flags(const Flags& flags, job::MergeJob& job) {
  flags.inputs(
      "Captures, exchange files, tapes or text tables, plain, gzip, zstd or zip: files, quoted "
      "patterns, "
      "pipes, or - for standard input. merge also takes udp://HOST:PORT, shm://NAME and "
      "nats://HOST:PORT/SUBJECT",
      job.inputs);
  const Flags feeds = flags.under("Exchange feeds");
  feeds.parsed("--gap-wait", "TIME", "How long a gap waits for the other line (default: 10ms)",
               job.gap_wait, job::parse_duration);
  feeds.toggle("--native-symbols", "Keep each venue's own spelling, and not Nasdaq's",
               job.native_symbols);
}

void add_stack_flags(const Flags& flags, MergeCommand& command) {
  add_output_flags(flags.under("Output"), command);
  add_selection_flags(flags.under("Selection"), command.job);
  add_key_flags(flags.under("Key"), command.job);
  add_input_flags(flags, command.job);
  add_thread_flags(flags.under("Threads"), command.job);
}

void add_merge_flags(const Flags& flags, MergeCommand& command) {
  add_stack_flags(flags, command);
  flags.under("Selection")
      .toggle("--keep-duplicates", "Write a trade once for each input or feed that has it",
              command.job.keep_duplicates);
  add_order_flags(flags.under("Order"), command.job);
  add_streaming_flags(flags.under("Streaming (any of the first four gives up the exact order)"),
                      command.job);
  add_live_flags(flags.under("Live runs and replays"), command.job);
}

void add_live_flags(const Flags& flags, job::MergeJob& job) {
  flags.parsed("--duration", "TIME", "Drain and end after this long, as on SIGINT or SIGTERM",
               job.duration, job::parse_duration);
  flags.parsed("--name", "NAME", "What `top` and `resize` call it", job.name, parse_name);
  flags.value("--metrics", "HOST:PORT", "Serve its counters to Prometheus, as on 127.0.0.1:9100",
              [&job](const std::string& text) {
                if (text.find(':') == std::string::npos) {
                  throw job::UsageError("--metrics: '" + text +
                                        "' is not HOST:PORT, as in 127.0.0.1:9100.");
                }
                job.metrics = text;
              });
}

std::string parse_name(std::string_view place, const std::string& text) {
  job::require_name(place, text);
  return text;
}

void add_replay_flags(const Flags& flags, MergeCommand& command) {
  job::ReplayOptions& replay = command.job.replay.emplace();
  const Flags pace = flags.under("Pace");
  pace.parsed("--speed", "X|max", "How many times faster than it was recorded (default: 1)",
              replay.speed, parse_speed);
  pace.parsed("--loop", "N", "Play it this many times (default: 1)", replay.loops,
              job::parse_count);
  pace.parsed("--max-gap", "TIME|off", "Cut longer pauses in the recording to this (default: off)",
              replay.max_gap, job::parse_limit);
  const Flags packets =
      flags.under("Packets to UDP (FROM is an address in the capture, as `inspect` lists them)");
  packets.repeated("--route", "FROM=TO",
                   "Send its packets to TO, which takes ,iface= and ,ttl=; it may repeat",
                   replay.routes);
  packets.repeated("--recover", "[FROM=]HOST:PORT",
                   "Answer MoldUDP64 re-requests there; it may repeat", replay.servers);
  packets.repeated("--loss", "[FROM=]SHARE", "Leave out packets at random, as in 1%; it may repeat",
                   replay.losses);
  packets.parsed("--seed", "N", "Which ones (default: 1)", replay.seed, job::parse_count);
  add_merge_flags(flags, command);
}

void add_advise_flags(const Flags& flags, AdviseCommand& command) {
  job::MergeJob& job = command.job;
  flags.parsed("--target", "SHARE",
               "Find the smallest hold that leaves no more late (default: 0.1%)", command.target,
               job::parse_share);
  flags.value("--holds", "A,B", "The holds for the table (default: 0 to 1s)",
              [&command](const std::string& text) {
                for (const std::string& hold : job::parse_list("--holds", text)) {
                  command.holds.push_back(job::parse_duration("--holds", hold));
                }
              });
  flags.toggle("--json", "Write the report as JSON", command.json);
  flags.text("--html", "FILE", "Also a page with plots", command.html);
  add_input_flags(flags, job);
  const Flags merge = flags.under("As in the merge that is planned");
  merge.text("--key", "COLUMN", "ts_event or ts_recv (default: ts_event)", job.key);
  merge.choice("--ties", job::ties_words, "(default: port)", job.ties);
  merge.parsed("--group-by", "A,B", "Order each group on its own", job.group_by, parse_names);
  merge.parsed("--reorder", "WINDOW", "(default: 0)", job.reorder, job::parse_key_span);
  merge.parsed("--max-ahead", "TIME|off", "(default: off)", job.max_ahead, job::parse_limit);
  merge.parsed("--buffer", "N", "The most trades in windows and groups", job.buffer,
               job::parse_count);
}

}  // namespace tapeline::cli
