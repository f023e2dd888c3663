#include "command_line.hpp"

#include <algorithm>
#include <map>
#include <string>

#include <fmt/format.h>

#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/errors.hpp>

#include "job_flags.hpp"
#include "market_flags.hpp"
#include "merge_flags.hpp"

namespace tapeline::cli {
namespace {

const std::string merge_examples = R"(Examples:
  tapeline merge nyse.pcap.zst psx.pcap,venue=XPSX -o tape.csv -o day.tape
  tapeline merge nyse.pcap psx.pcap,venue=XPSX --with-quote -o trades.csv
  tapeline merge line_a.pcap line_b.pcap -o packets.pcapng
  tapeline merge XNYS.csv.gz XPSX.csv.gz -o tape.csv
  tapeline merge 'day/*.csv,tz=America/New_York' --as trades --symbols IBM -o tape.jsonl.zst
  tapeline merge raw.txt,columns=time:symbol:price:size --rejects bad.csv -o tape.csv
  tail -n +1 -f live.csv | tapeline merge - b.csv --reorder 60ms --max-hold 100ms
  tapeline merge udp://233.54.12.111:26477,feed=itch,venue=XPSX,iface=eth1 -o shm://tape -o 'day-{date}-{n}.tape'
  tapeline merge nats://hub:4222/tape.ny,position=ny.pos nats://hub:4222/tape.ldn,position=ldn.pos -o all.csv
)";

const std::string replay_examples = R"(Examples:
  tapeline replay day.tape --speed 10 --from 09:30 --max-gap 1s -o shm://tape
  tapeline replay psx.pcap --route 239.2.1.1:31211=127.0.0.1:26477 --loss 1% --recover 127.0.0.1:26478
  tapeline replay nyse.pcap --route 239.1.1.1:11001=127.0.0.1:11001 --speed max
)";

const std::string advise_examples = R"(Examples:
  tapeline advise nyse.pcap psx.pcap,venue=XPSX --target 0.01% --html holds.html
  tapeline advise day.tape --holds 50us,200us,1ms --json
)";

const std::string bench_examples = R"(Examples:
  tapeline bench
  tapeline bench --html latency.html
  tapeline bench --path udp --ports 4 --quiet-feed --max-hold 50us --cpus 2,4
  tapeline bench --capture nyse.pcap --capture psx.pcap,venue=XPSX --rate 2M
  tapeline bench --json --compare old.json --fail-above p99=5us > new.json
)";

const std::string doctor_examples = R"(Examples:
  tapeline doctor
  tapeline doctor --cpus 2,4 --strict
)";

const std::string top_examples = R"(Examples:
  tapeline top
  tapeline top merge --once --json
)";

const std::string stack_examples = R"(Examples:
  tapeline stack 'days/*.csv.gz' --source-column file -o month.csv.zst
)";

const std::string inspect_examples = R"(Examples:
  tapeline inspect line_a.pcap line_b.pcap --html day.html
  tapeline inspect 01302020.PSX_ITCH_50.gz --json
)";

const std::string book_examples = R"(Examples:
  tapeline book nyse.pcap psx.pcap,venue=XPSX --symbol IBM --at 10:00 --levels 5
)";

const std::string cut_examples = R"(Examples:
  tapeline cut nyse.pcap --from 09:30:00.5 --to 09:30:00.6 -o moment.pcap
  tapeline cut psx.pcap,venue=XPSX --symbols IBM -o ibm.pcap.zst
)";

const std::string run_examples = R"(Examples:
  tapeline run examples/round_lots.toml
  tapeline run examples/bars.toml --width by_symbol=8 --stats stats.json
)";

const std::string check_examples = R"(Examples:
  tapeline check /etc/tapeline/site.toml
  tapeline check examples/round_lots.toml --cpus 2,4

It takes the flags of run. It opens no feed and makes no file.

Exit status:
  0  no fault was found
  1  this host lacks something that the job needs
  2  bad flags or job file)";

const std::string plan_examples = R"(Examples:
  tapeline plan examples/round_lots.toml
  tapeline plan examples/round_lots.toml --json --topology 'pack:2 l3:2 core:4 pu:2'
  tapeline plan examples/bars.toml --dot | dot -Tsvg > plan.svg
)";

const std::string resize_examples = R"(Examples:
  tapeline resize round_lots by_symbol 8
)";

const std::string generate_examples = R"(Examples:
  tapeline generate -o market
  tapeline generate -o lossy --seed 7 --events 5M --loss 5%
  tapeline generate -o quoted --formats captures,tables,quotes
  tapeline generate -o big --events 100M --live-orders 1M --venues psx --formats day-file
)";

const std::string demo_examples = R"(Examples:
  tapeline demo
  tapeline demo -o market --events 10M
)";

std::string input_options() {
  return fmt::format(R"(
Input options, as in trades.csv,time=sip_timestamp,tz=America/New_York:
  venue=  clock_offset=       The venue of its trades; a time to add to its times
  date=  tz=                  The date, or a table's column for it; the zone
  reorder=                    Its own window
  feed=                       {}
 For captures:
  stream=  line_b=            Read only this HOST:PORT; its second line
  symbol_map=                 NYSE's symbol file, for a capture that starts late
 For udp://:
  iface=  line_b=  iface_b=   The interface; the second line's HOST:PORT, and its interface
  recover=  start=first       The venue's replay server; catch up from its first message
  snapshot=  login_file=      Its snapshot server; the credentials for either
  retransmit=  refresh=       The groups on which they answer. NYSE also needs product= and channel=
  silence=  socket_buffer=    When the feed counts as down (3s); what the kernel holds (16MiB)
 For shm://:
  start=now  start=first      Skip the trades that it holds; count those that it no longer does
 For nats://:
  start=  position=FILE       first, oldest, now or a position; a file that keeps it between runs
  follow=true  foreign=skip   Read on past the sender's end; pass over others' messages
  silence=  timeout=          When the sender counts as down (30s), and when it is given up (60s)
 For nats://, also after -o:
  partitions=N  stream=       Subjects by hash(symbol); the stream's name
  user=  password_file=       Or token_file=, creds= or nkey=; or NATS_USER, NATS_PASSWORD and so on
  ca=  cert=  key=  tls=true  TLS; or NATS_CA, NATS_CERT and NATS_KEY
 For nats:// after -o:
  backlog=  timeout=          Trades kept through an outage; how long it is waited for (60s)
  batch=  age=                A batch's size (512KiB) and age (1ms)
  replicas=  max_age=         For a stream that has to be made
 For text tables:
  time= symbol= price= size=  Name these columns
  side=  side_of=             The side's column, and whose it is: taker or maker
  where=CONDITION             Which rows are trades, by the table's own columns
  instrument=NAME             The symbol of a file that has no such column
  price_scale=  size_scale=   A power of ten to multiply by, such as 1e-4
  round=true                  Round digits that a trade has no place for
  columns=a:b:c  header=LINE  Name the columns of a file with no header; say where one is
  unit=  clock=               s, ms, us or ns; or digits such as HHMMSSmmm
  date_order=  decimal=       dmy or mdy; point or comma
  separator=  encoding=       Where the first lines mislead
)",
                     fmt::join(engine::feed_words(), ", "));
}

const std::string exit_statuses = R"(
Exit status:
  0  done, nothing lost
  1  failed
  2  bad flags or job file
  3  output written, but something was lost)";

}  // namespace

std::optional<Command> parse_command_line(int argc, const char* const* argv) {
  // The parser would quote an argument that it has no place for.
  std::for_each(argv, argv + argc, engine::refuse_secrets);
  Parser parser("Merges trading feeds into one tape in timestamp order.",
                "tapeline " TAPELINE_VERSION, merge_examples + exit_statuses);
  MergeCommand merge;
  add_merge_flags(parser.add_command("merge", "Merge feeds, tables or packets in timestamp order",
                                     merge_examples + input_options() + exit_statuses),
                  merge);
  add_stack_flags(parser.add_command("stack", "Put inputs one under another",
                                     stack_examples + input_options() + exit_statuses),
                  merge);

  MergeCommand replay;
  add_replay_flags(
      parser.add_command("replay", "Play captures, tapes or tables at their recorded pace",
                         replay_examples + input_options() + exit_statuses),
      replay);
  AdviseCommand advise;
  add_advise_flags(
      parser.add_command("advise", "Show what each hold would do to a capture or a tape",
                         advise_examples),
      advise);
  TopCommand top;
  const Flags top_flags = parser.add_command("top", "Watch a running job", top_examples);
  top_flags.optional_argument(
      "NAME", "Its --name (default: every one of yours)",
      [&top](const std::string& text) { top.name = parse_name("NAME", text); });
  top_flags.parsed("--interval", "TIME", "What rates are taken over (default: 1s)", top.interval,
                   engine::parse_duration);
  top_flags.toggle("--once", "Show it once, as when the output is no terminal", top.once);
  top_flags.toggle("--json", "Write the counters as JSON", top.json);

  BenchCommand bench;
  add_bench_flags(
      parser.add_command("bench", "Measure latency on this host, beside its floor and its peers",
                         bench_examples),
      bench);
  DoctorCommand doctor;
  add_doctor_flags(
      parser.add_command("doctor", "Check this host's tuning, and change nothing", doctor_examples),
      doctor);

  InspectCommand inspect;
  const Flags inspect_flags = parser.add_command(
      "inspect", "Say what files hold: streams, trades, gaps, disorder and delay",
      inspect_examples + input_options());
  inspect_flags.toggle("--json", "Write the report as JSON", inspect.json);
  inspect_flags.text("--html", "FILE", "Also a page that plots rates, bursts, delay and gaps",
                     inspect.html);
  add_input_flags(inspect_flags, inspect.job);

  BookCommand book;
  add_book_flags(
      parser.add_command("book", "Show each venue's order book of a symbol at one moment",
                         book_examples + input_options() + exit_statuses),
      book);

  CutCommand cut;
  add_cut_flags(
      parser.add_command("cut", "Cut captures by time or symbol into one that decodes by itself",
                         cut_examples + input_options() + exit_statuses),
      cut);

  RunCommand run_job;
  add_run_flags(parser.add_command("run", "Run a job file", run_examples + exit_statuses), run_job);
  CheckCommand check;
  add_run_flags(
      parser.add_command("check", "Find what would stop a job file at its start", check_examples),
      check.run);
  PlanCommand plan;
  add_plan_flags(
      parser.add_command("plan", "Show which operators of a job run on which cores", plan_examples),
      plan);
  ResizeCommand resize;
  add_resize_flags(
      parser.add_command("resize", "Change the width of a running job's region", resize_examples),
      resize);

  GenerateCommand generate;
  add_generate_flags(
      parser.add_command("generate", "Write a synthetic market in the exchanges' formats",
                         generate_examples),
      generate);
  DemoCommand demo;
  add_demo_flags(
      parser.add_command("demo", "Generate a market, merge it and check the tape", demo_examples),
      demo);

  const std::optional<std::string> name = parser.parse({argv + std::min(argc, 1), argv + argc});
  if (!name) {
    return std::nullopt;
  }
  if (name->empty()) {
    throw UsageError("name a command, as in: tapeline merge a.csv b.csv. See tapeline --help.");
  }
  merge.job.stack = name == "stack";
  const std::map<std::string, Command> commands{
      {"merge", merge},   {"stack", merge},   {"inspect", inspect},   {"run", run_job},
      {"plan", plan},     {"resize", resize}, {"generate", generate}, {"demo", demo},
      {"replay", replay}, {"advise", advise}, {"top", top},           {"bench", bench},
      {"doctor", doctor}, {"book", book},     {"check", check},       {"cut", cut}};
  return commands.at(*name);
}

}  // namespace tapeline::cli
