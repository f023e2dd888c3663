#include "advise_command.hpp"

#include <fmt/core.h>

#include <tapeline/engine/advise.hpp>
#include <tapeline/engine/json.hpp>
#include <tapeline/engine/options.hpp>
#include <tapeline/engine/quantities.hpp>
#include <tapeline/perf/text.hpp>

#include "advise_page.hpp"
#include "line_timing.hpp"
#include "messages.hpp"
#include "progress_bar.hpp"
#include "report_file.hpp"

namespace tapeline::cli {
namespace {

using engine::Advice;
using engine::show_duration;

struct Table {
  std::string title;
  perf::TextRows rows;
};

Table table_of(const std::string& name, const Advice& advice, std::optional<std::size_t> feed) {
  perf::TextRows rows{{"hold", "late", "share", "mean delay", "p50", "p99", "longest"}};
  std::uint64_t trades = 0;
  const auto add = [&](const std::string& prefix, const Advice::Row& row) {
    const Advice::Outcome& outcome = feed ? row.feeds[*feed] : row.all;
    trades = outcome.trades;
    rows.push_back({prefix + show_duration(row.hold), std::to_string(outcome.late),
                    fmt::format("{:.3f}%", 100 * outcome.late_share()),
                    show_duration(outcome.mean_delay), show_duration(outcome.median_delay),
                    show_duration(outcome.p99_delay), show_duration(outcome.longest_delay)});
  };
  for (const Advice::Row& row : advice.rows) {
    add("", row);
  }
  if (advice.learned) {
    add("auto:", *advice.learned);
  }
  return {fmt::format("{}: {} trades", name, trades), rows};
}

std::vector<Table> tables_of(const Advice& advice) {
  std::vector<Table> tables;
  LineTables lines;
  for (const engine::StreamTiming& timing : advice.timings) {
    lines.add(timing);
  }
  if (lines.delays.size() > 1) {
    tables.push_back({"each line's delay, from the venue to the capture", lines.delays});
  }
  if (lines.leads.size() > 1) {
    tables.push_back({"each line's lead over its twin", lines.leads});
  }
  for (std::size_t feed = 0; feed < advice.feeds.size() && advice.feeds.size() > 1; ++feed) {
    tables.push_back(table_of(advice.feeds[feed], advice, feed));
  }
  tables.push_back(table_of("all feeds", advice, std::nullopt));
  return tables;
}

std::string verdict_of(const Advice& advice, double target) {
  if (!advice.smallest) {
    return fmt::format(
        "No hold up to {} leaves at most {:g}% late. Try longer --holds; if the share no longer "
        "falls, a feed steps back and needs --reorder.",
        show_duration(advice.rows.back().hold), 100 * target);
  }
  const Advice::Row& row = *advice.smallest;
  return fmt::format(
      "The smallest hold that leaves at most {:g}% late is --max-hold {}us{}: {} late, and a delay "
      "of {} at p99.",
      100 * target, std::chrono::duration<double, std::micro>(row.hold).count(),
      advice.assumes_arrival_ties ? " with --ties arrival" : "", row.all.late,
      show_duration(row.all.p99_delay));
}

std::string page_of(const Advice& advice, double target) {
  perf::Page page("What each hold would do");
  page.paragraph(verdict_of(advice, target));
  for (const std::string& note : texts_of(advice.notes)) {
    page.paragraph("Note: " + note);
  }
  add_advice_plots(page, advice, target);
  for (const Table& table : tables_of(advice)) {
    page.heading(table.title);
    page.figures(table.rows);
  }
  return page.html();
}

}  // namespace

ExitCode run(const AdviseCommand& command) {
  engine::check_reports(command.job, {{"--html", command.html}});
  const ReportFile html(command.html);
  const Advice advice = [&command] {
    Progress progress;
    const ProgressBar bar(progress);
    return engine::advise(command.job, command.holds, command.target, progress);
  }();
  html.write([&] { return page_of(advice, command.target); });
  if (command.json) {
    print(engine::to_json(advice, command.target));
    return ExitCode::done;
  }
  std::string text;
  for (const Table& table : tables_of(advice)) {
    text += perf::in_columns({{table.title}}) + perf::in_columns(table.rows) + '\n';
  }
  print(text + verdict_of(advice, command.target) + '\n');
  tell(advice.notes);
  return ExitCode::done;
}

}  // namespace tapeline::cli
