// What a LiveStream tells of its run: its counts, its losses and its notes.

#include <fmt/core.h>

#include "feeds/io/input/clock_lead.hpp"
#include "feeds/wire/live/live_stream.hpp"

namespace tapeline::feeds {

// The other line may have brought the same messages first.
bool LiveStream::ends_malformed() const noexcept {
  if (!malformed_last_on_) {
    return false;
  }
  const std::size_t line = *malformed_last_on_;
  const bool has_twin = options_.lines.size() == 2 && line < 2;
  return !has_twin || !is_ahead(1 - line, line);
}

std::string_view LiveStream::remedy_for_gaps() const noexcept {
  const bool can_recover = transport_->replay != nullptr;
  if (arbiter_->counts().too_late > 0) {
    return "Some came too late: raise <<gap-wait>>";
  }
  if (recovery_) {
    return "Check the server at recover=";
  }
  if (options_.lines.size() == 1) {
    return can_recover ? "Add line_b= or recover=" : "Add line_b=";
  }
  return can_recover ? "Neither line had them: add recover="
                     : "Neither line had them: check the network that they share, and kernel_drops "
                       "in <<stats>>";
}

void LiveStream::add_findings(const std::array<std::uint64_t, 2>& drops) const {
  Findings& findings = input_->findings;
  const Counts all = counts();
  std::uint64_t malformed = 0;
  for (std::size_t number = 0; number < options_.lines.size(); ++number) {
    const LineReport& line = lines_[number];
    malformed += line.malformed;
    if (line.packets == 0 && drops.at(number) == 0) {
      findings.note(fmt::format("nothing came to {}. Check the address, iface= and the firewall.",
                                line.address.text()));
    }
  }
  if (all.gaps > 0) {
    findings.loss(fmt::format(
        "{} messages are missing, in {} gaps, the first from {} to {}. {}, or pass <<allow-loss>>.",
        all.missing, all.gaps, gaps().front().first, gaps().front().last, remedy_for_gaps()));
  }
  if (clock_lead_.count() > 0) {
    findings.note(describe_clock_lead(clock_lead_));
  }
  if (conflicts_ > 0) {
    findings.loss(
        fmt::format("in {} packets the lines disagree: each has other messages under their "
                    "numbers. Nothing shows which is damaged, and the first to come were kept. "
                    "Check that line_b= is the same channel, or pass <<allow-loss>>.",
                    conflicts_));
  }
  if (doubtful_ > 0 || ends_malformed()) {
    findings.loss(
        fmt::format("{} packets were not read, and may have held trades; of the first, {}. Check "
                    "feed=, and that each input gets one channel, or pass <<allow-loss>>.",
                    malformed, first_fault_));
  } else if (malformed > 0) {
    findings.note(fmt::format("{} malformed packets were skipped; of the first, {}.", malformed,
                              first_fault_));
  }
}

LiveStream::Counts LiveStream::counts() const noexcept {
  if (!arbiter_) {
    return {};
  }
  Counts counts{.messages = arbiter_->counts().messages, .gaps = gap_count(), .missing = missing()};
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    counts.duplicates += arbiter_->counts(line).duplicates;
  }
  if (recovery_) {
    counts.requests = recovery_->requests();
    counts.recovered = arbiter_->counts(lines_.size() - 1).won;
  }
  return counts;
}

StreamSummary LiveStream::summary() const {
  std::vector<LineReport> lines = lines_;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    add_counts(line, lines[line]);
  }
  StreamSummary summary{input_->number, options_.lines.front(),
                        decoder_ ? decoder_->protocol_name() : "", tally(),
                        report_of(std::move(lines))};
  summary.report.sequenced = is_numbered_;
  summary.report.requests = counts().requests;
  summary.report.recovered = counts().recovered;
  return summary;
}

}  // namespace tapeline::feeds
