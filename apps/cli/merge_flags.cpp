#include "merge_flags.hpp"

#include <tapeline/engine/options.hpp>

#include "log.hpp"

namespace tapeline::cli {
namespace {

void add_output_flags(const OptionFlags& flags, bool& allow_loss) {
  flags.repeated(
      "-o,--output", "OUTPUT",
      ".csv, .tsv, .jsonl, .tape, .pcap or .pcapng, then .gz or .zst; .parquet; .sqlite; "
      "shm://NAME; nats://HOST:PORT/SUBJECT; udp://HOST:PORT; or null:. It takes "
      ",spreadsheet=true ,format= ,floats=true ,naive_times=true ,table= ,append=true and "
      ",on_full=drop|block, and may "
      "repeat (default: CSV on standard output)");
  flags.value("--as", "rows|trades|quotes|levels|nbbo|packets",
              "What to merge. .tape, shm:// and nats:// take a list, as in trades,quotes,nbbo "
              "(default: packets for a capture output, rows among plain tables, or "
              "else trades)");
  flags.value("--time-format", "ns|iso", "How the times of trades are written (default: ns)");
  flags.value("--source-column", "NAME", "Add a column that names each row's input");
  flags.value("--rejects", "FILE", "Set bad and rejected rows aside here, and go on");
  add_report_flags(flags, allow_loss);
}

void add_quote_flags(const OptionFlags& flags) {
  flags.toggle("--with-quote", "Add the NBBO before each trade to its columns");
  flags.value("--top", "best|round-lot", "Which top of a book a quote is (default: best)");
  flags.value("--lots", "FILE",
              "A table of symbol and lot (default: as the feeds' directories say, or else 100)");
}

void add_selection_flags(const OptionFlags& flags) {
  flags.value("--symbols", "A,B", "Keep only these symbols");
  flags.value("--from", "TIME", "Keep rows from this key on: 09:30, 2026-03-09T09:30");
  flags.value("--to", "TIME", "Keep rows before this key");
  flags.value("--where", "EXPR", "Keep rows for which this is true: 'size >= 100'");
  flags.value("--tz", "ZONE", "The zone of the times in those three (default: the first input's)");
}

void add_streaming_flags(const OptionFlags& flags) {
  const JobSettings usual;
  flags.value("--reorder", "WINDOW", "Sort rows that step back this far: 60ms, or in key units");
  flags.value("--late", "pass|reject|fail",
              "Write a late row, leave it out, or stop (default: pass)");
  flags.value("--max-hold", "TIME|auto[:CAP]|off",
              "The longest a row waits for a quiet input; auto learns each feed's delay (default: "
              "the window and 1ms if live, or else off)");
  flags.value("--late-target", "SHARE", "How many trades auto lets be late (default: 0.01%)");
  flags.value("--max-ahead", "TIME|off",
              "How far ts_event may be past ts_recv (default: 1s if live, or else off)");
  flags.value(
      "--buffer", "N",
      "The most rows in windows and groups (default: " + std::to_string(usual.buffer) + ")");
  flags.value("--groups", "N", "The most groups (default: " + std::to_string(usual.groups) + ")");
}

}  // namespace

OptionFlags::OptionFlags(Flags flags, JobSettings& job)
    : OptionFlags(std::move(flags), [&job](const std::string& option, const std::string& value) {
        engine::set_option(job, option, value);
      }) {}

void add_report_flags(const OptionFlags& flags, bool& allow_loss) {
  flags.value("--stats", "FILE", "Write the ledger, digest, ports and threads as JSON");
  flags.plain().toggle("--allow-loss", "Exit 0, not 3, when something was lost", allow_loss);
}

void add_sorting_flags(const OptionFlags& flags) {
  flags.toggle("--sort", "Sort exactly, even if a pipe must be read to its end first");
  flags.value("--memory", "SIZE", "For sorting; the rest goes to disk (default: 256MiB)");
  flags.value("--temp-dir", "DIR", "Where on disk (default: $TMPDIR or /tmp)");
}

void add_waiting_flags(const OptionFlags& flags) {
  flags.toggle("--no-pin", "Let the OS move its threads, as runs that share a host need");
  flags.value("--idle", "spin|backoff|sleep",
              "How to wait for input (default: spin if live, or else backoff)");
}

void add_live_flags(const OptionFlags& flags) {
  flags.toggle("--resume", "Carry on from the day's recordings, and record each later trade once");
  flags.value("--duration", "TIME", "Drain and end after this long, as on SIGINT or SIGTERM");
  flags.value("--name", "NAME", "What `top` and `resize` call it");
  flags.value("--metrics", "HOST:PORT", "Serve its counters to Prometheus, as on 127.0.0.1:9100");
  flags.plain().value(
      "--log", "plain|timed|journal",
      "Give messages times and levels, or systemd's priorities (default: journal "
      "if they go there, or else plain)",
      [](const std::string& text) {
        set_log_style(engine::parse_choice<LogStyle>("--log", text,
                                                     {{"plain", LogStyle::plain},
                                                      {"timed", LogStyle::timed},
                                                      {"journal", LogStyle::journal}}));
      });
}

void add_input_flags(const Flags& flags, JobSettings& job) {
  flags.inputs(
      "Captures, exchange files, tapes or text tables, plain, gzip, zstd or zip: files, quoted "
      "patterns, pipes, or - for standard input. merge also takes udp://HOST:PORT, shm://NAME and "
      "nats://HOST:PORT/SUBJECT",
      job.inputs);
  add_feed_flags(flags, job);
}

void add_feed_flags(const Flags& flags, JobSettings& job) {
  const OptionFlags feeds(flags.under("Exchange feeds"), job);
  feeds.value("--gap-wait", "TIME", "How long a gap waits for the other line (default: 10ms)");
  feeds.toggle("--native-symbols", "Keep each venue's own spelling, and not Nasdaq's");
}

void add_stack_flags(const Flags& flags, MergeCommand& command) {
  const OptionFlags options(flags, command.job);
  add_output_flags(options.under("Output"), command.allow_loss);
  add_quote_flags(options.under("Quotes"));
  add_selection_flags(options.under("Selection"));
  const OptionFlags key = options.under("Key");
  key.value("--key", "COLUMN", "For trades, ts_event or ts_recv (default: the time column)");
  key.value("--key-type", "time|integer|decimal|text",
            "How keys compare (default: as the first rows suggest)");
  add_input_flags(flags, command.job);
  const OptionFlags threads = options.under("Threads");
  threads.value("--cpus", "LIST", "The CPUs to use, as 2,4 or 0-3 (default: all allowed)");
  add_waiting_flags(threads);
}

void add_merge_flags(const Flags& flags, MergeCommand& command) {
  add_stack_flags(flags, command);
  const OptionFlags options(flags, command.job);
  options.under("Selection")
      .toggle("--keep-duplicates", "Write a trade once for each input or feed that has it");
  const OptionFlags bars = options.under("Bars");
  bars.value("--bars", "INTERVAL", "Write bars in place of trades, net of busts: 1s, 1m, 1d");
  bars.value("--prices", "eligible|all",
             "Which trades set their prices (default: those whose sale conditions allow it)");
  const OptionFlags order = options.under("Order");
  order.value("--ties", "port|arrival",
              "Equal keys leave in input order, or as they come (default: port)");
  order.value("--group-by", "A,B", "Promise only the order within each group of these columns");
  add_sorting_flags(order);
  add_streaming_flags(options.under("Streaming (any of the first four gives up the exact order)"));
  add_live_flags(options.under("Live runs and replays"));
}

void add_replay_flags(const Flags& flags, MergeCommand& command) {
  command.job.replay.emplace();
  const OptionFlags pace(flags.under("Pace"), command.job);
  pace.value("--speed", "X|max", "How many times faster than it was recorded (default: 1)");
  pace.value("--loop", "N", "Play it this many times (default: 1)");
  pace.value("--max-gap", "TIME|off", "Cut longer pauses in the recording to this (default: off)");
  const OptionFlags packets =
      pace.under("Packets to UDP (FROM is an address in the capture, as `inspect` lists them)");
  packets.repeated("--route", "FROM=TO",
                   "Send its packets to TO, which takes ,iface= and ,ttl=; it may repeat");
  packets.repeated("--recover", "[FROM=]HOST:PORT",
                   "Send messages again there; NYSE and Cboe need ,retransmit=TO; it may repeat");
  packets.repeated("--snapshot", "[FROM=]HOST:PORT",
                   "Serve snapshots there; NYSE's needs ,refresh=TO; it may repeat");
  packets.repeated("--loss", "[FROM=]SHARE",
                   "Leave out packets at random, as in 1%; it may repeat");
  packets.value("--seed", "N", "Which ones (default: 1)");
  add_merge_flags(flags, command);
}

void add_advise_flags(const Flags& flags, AdviseCommand& command) {
  flags.parsed("--target", "SHARE",
               "Find the smallest hold that leaves no more late (default: 0.1%)", command.target,
               engine::parse_share);
  flags.value("--holds", "A,B", "The holds for the table (default: 0 to 1s)",
              [&command](const std::string& text) {
                for (const std::string& hold : engine::parse_list("--holds", text)) {
                  command.holds.push_back(engine::parse_duration("--holds", hold));
                }
              });
  flags.toggle("--json", "Write the report as JSON", command.json);
  flags.text("--html", "FILE", "Also a page with plots", command.html);
  OptionFlags(flags, command.job)
      .value("--temp-dir", "DIR", "Where the decoded packets are kept (default: $TMPDIR or /tmp)");
  add_input_flags(flags, command.job);
  const OptionFlags merge(flags.under("As in the merge that is planned"), command.job);
  merge.value("--key", "COLUMN", "ts_event or ts_recv (default: ts_event)");
  merge.value("--ties", "port|arrival", "(default: port)");
  merge.value("--group-by", "A,B", "Order each group on its own");
  merge.value("--reorder", "WINDOW", "(default: 0)");
  merge.value("--max-ahead", "TIME|off", "(default: off)");
  merge.value("--buffer", "N", "The most trades in windows and groups");
}

std::string parse_name(std::string_view place, const std::string& text) {
  engine::require_name(place, text);
  return text;
}

}  // namespace tapeline::cli
