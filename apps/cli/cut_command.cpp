#include "cut_command.hpp"

#include <fmt/core.h>

#include <tapeline/engine/cut.hpp>

#include "merge_flags.hpp"
#include "messages.hpp"
#include "progress_bar.hpp"

namespace tapeline::cli {

void add_cut_flags(const Flags& flags, CutCommand& command) {
  const OptionFlags output(flags.under("Output"), command.job);
  output.repeated("-o,--output", "OUTPUT",
                  ".pcap or .pcapng, then .gz or .zst; or - for standard output (required)");
  output.plain().toggle("--renumber",
                        "Close up the numbers of messages left out: a smaller file, with other seq",
                        command.renumbers);
  output.plain().toggle("--allow-loss", "Exit 0, not 3, when the captures have lost something",
                        command.allow_loss);
  const OptionFlags selection = output.under("Selection");
  selection.value("--symbols", "A,B", "Keep only these symbols");
  selection.value("--from", "TIME", "Keep trades from this ts_event on: 09:30, 2026-03-09T09:30");
  selection.value("--to", "TIME", "Keep trades before this ts_event");
  selection.value("--tz", "ZONE", "The zone of those two (default: the first input's)");
  flags.inputs("Capture files, plain, gzip or zstd, or quoted patterns", command.job.inputs);
  add_feed_flags(flags, command.job);
}

ExitCode run(const CutCommand& command) {
  const engine::Cut cut = [&] {
    using engine::Numbering;
    Progress progress;
    const ProgressBar bar(progress);
    return engine::cut_captures(
        command.job, command.renumbers ? Numbering::renumbered : Numbering::kept, progress);
  }();
  tell(cut.report.notes);
  for (const Diagnostic& loss : cut.report.losses) {
    say(loss.text(), Severity::warning);
  }
  say(fmt::format("trades {}, packets {}", cut.trades, cut.packets));
  return cut.report.losses.empty() || command.allow_loss ? ExitCode::done : ExitCode::lost;
}

}  // namespace tapeline::cli
