#include "inspect_command.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include <tapeline/engine/inspect.hpp>
#include <tapeline/engine/json.hpp>
#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/errors.hpp>
#include <tapeline/feeds/words.hpp>

#include "inspect_page.hpp"
#include "line_timing.hpp"
#include "messages.hpp"
#include "progress_bar.hpp"
#include "report_file.hpp"

namespace tapeline::cli {
namespace {

std::string span_of(std::int64_t first, std::int64_t last) {
  return feeds::show_time(first) + " to " + feeds::show_time(last);
}

std::string duration_of(std::uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (time >= 1e9) {
    return fmt::format("{:.3f} s", time / 1e9);
  }
  return time >= 1e6 ? fmt::format("{:.3f} ms", time / 1e6) : fmt::format("{:.3f} us", time / 1e3);
}

/// "trade 5, cancel 1", without those of which there are none.
std::string counts_of(std::span<const std::string_view> words,
                      std::span<const std::uint64_t> counts) {
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (counts[index] > 0) {
      parts.push_back(fmt::format("{} {}", words[index], counts[index]));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string some_of(const auto& names) {
  constexpr std::size_t most = 12;
  std::vector<std::string> shown;
  for (auto name = names.begin(); name != names.end() && shown.size() < most; ++name) {
    shown.push_back(feeds::excerpt(*name));
  }
  return fmt::format("{}{}", fmt::join(shown, " "), names.size() > most ? " ..." : "");
}

class Inspection {
 public:
  void add(const engine::InspectedInput& input) {
    text += fmt::format("{}{}\n", text.empty() ? "" : "\n", input.name);
    indent_ = 2;
    line("format", input.format);
    line("columns", some_of(input.columns));
    line("rows", input.rows ? std::to_string(*input.rows) : "");
    if (input.capture) {
      add(*input.capture);
    }
    if (input.trades && input.streams.size() != 1) {
      add(*input.trades);
    }
    for (const engine::InspectedStream& stream : input.streams) {
      add(stream);
    }
    for (const std::string& note : texts_of(input.notes)) {
      line("note", note);
    }
    for (const std::string& loss : texts_of(input.losses)) {
      line("loss", loss);
    }
  }

  std::string text;

 private:
  void add(const feeds::CaptureSummary& capture) {
    line("packets", fmt::format("{}: of feeds {}, other UDP {}, not UDP {}", capture.packets,
                                capture.of_feeds, capture.of_no_feed, capture.not_udp));
    line("captured", capture.first_time ? span_of(*capture.first_time, *capture.last_time) : "");
  }

  void add(const engine::InspectedStream& stream) {
    const feeds::StreamReport& report = stream.summary.report;
    line("stream", fmt::format("{} {}{}", stream.summary.address.text(), stream.summary.protocol,
                               report.sequenced ? "" : ", with no sequence numbers"));
    indent_ += 2;
    line("messages", fmt::format("{}; duplicates {}, missing {}, restarts {}", report.messages,
                                 report.duplicates, report.missing, report.restarts));
    const engine::StreamTiming& timing = stream.timing;
    if (timing.busiest_second > 0) {
      line("busiest", fmt::format("millisecond {}, second {}", timing.busiest_millisecond,
                                  timing.busiest_second));
    }
    for (std::size_t index = 0; index < report.lines.size(); ++index) {
      const feeds::LineReport& one = report.lines[index];
      const double share = 100.0 * static_cast<double>(one.won) /
                           static_cast<double>(std::max<std::uint64_t>(report.messages, 1));
      line("line", fmt::format("{} won {} ({:.1f}%); packets {}, malformed {}", one.address.text(),
                               one.won, share, one.packets, one.malformed));
      line("  delay", describe_delay(timing, timing.lines.at(index)));
      line("  lead", describe_lead(timing.lines.at(index)));
    }
    add_gaps(report);
    add(stream.trades);
    indent_ -= 2;
  }

  void add_gaps(const feeds::StreamReport& report) {
    constexpr std::size_t most = 8;
    std::string ranges;
    for (const feeds::Gap& gap : std::span(report.gaps).first(std::min(most, report.gaps.size()))) {
      ranges += gap.first == gap.last ? fmt::format(" {}", gap.first)
                                      : fmt::format(" {}-{}", gap.first, gap.last);
    }
    line("gaps", report.gap_count == 0 ? "none"
                                       : fmt::format("{}:{}{}", report.gap_count, ranges,
                                                     report.gap_count > most ? " ..." : ""));
  }

  void add(const engine::TradeSurvey& trades) {
    const std::string kinds = counts_of(feeds::kind_words, trades.by_kind);
    line("trades", fmt::format("{}{}{}; filtered {}, rejected {}", trades.count,
                               kinds.empty() ? "" : ": ", kinds, trades.filtered, trades.rejected));
    if (trades.count == 0) {
      return;
    }
    line("times", span_of(*trades.first_time, *trades.last_time));
    line("disorder", trades.out_of_order == 0
                         ? "none"
                         : fmt::format("{} step back, by up to {}", trades.out_of_order,
                                       duration_of(trades.worst_step_back)));
    line("venues", some_of(trades.venues));
    line("symbols", fmt::format("{}: {}", trades.symbols.size(), some_of(trades.symbols)));
    line("flags", counts_of(feeds::flag_words, trades.by_flag));
  }

  void line(std::string_view label, const std::string& value) {
    if (!value.empty()) {
      text += fmt::format("{:{}}{:<10}{}\n", "", indent_, label, value);
    }
  }

  std::size_t indent_ = 0;
};

std::vector<engine::InspectedInput> inspect_with_a_bar(const JobSettings& job) {
  Progress progress;
  const ProgressBar bar(progress);
  return engine::inspect(job, progress);
}

}  // namespace

ExitCode run(const InspectCommand& command) {
  engine::check_reports(command.job, {{"--html", command.html}});
  const ReportFile html(command.html);
  const std::vector<engine::InspectedInput> inputs = inspect_with_a_bar(command.job);
  Inspection report;
  for (const engine::InspectedInput& input : inputs) {
    report.add(input);
  }
  html.write([&] { return inspect_page(inputs, report.text); });
  print(command.json ? engine::to_json(inputs) : report.text);
  return ExitCode::done;
}

}  // namespace tapeline::cli
