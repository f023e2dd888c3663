#include "engine/run/job_summary.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "engine/duplicates/duplicates.hpp"
#include "engine/run/summary.hpp"
#include "feeds/io/bytes/digest.hpp"
#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::job {
namespace {

using enum OperatorKind;

/// One digest is itself. Several are hashed in their order.
std::uint64_t digest_of(const std::vector<std::uint64_t>& digests) {
  feeds::Digest all;
  for (const std::uint64_t digest : digests) {
    all.add(fmt::format("{:016x}", digest));
  }
  return digests.size() == 1 ? digests.front() : all.value();
}

void require_balance(bool balances, std::string_view whose, const Ledger& ledger) {
  if (!balances || !ledger.balanced()) {
    throw std::logic_error(fmt::format(
        "the ledger of '{}' does not balance: in {}, out {}, filtered {}, rejected {}, dropped {}. "
        "Do not use the output, and please report this bug.",
        whose, ledger.in, ledger.out, ledger.filtered, ledger.rejected, ledger.dropped));
  }
}

class JobAccounts {
 public:
  JobAccounts(const Wiring& wiring, const NodeNames& names, const CounterRegistry& counters,
              bool was_cut_short)
      : was_cut_short_(was_cut_short),
        wiring_(wiring),
        names_(names),
        counters_(counters),
        read_by_(wiring.stages().size()) {}

  void add_intake(const Intake& intake) {
    MergeSummary part;
    for (const OpenInput& input : intake.inputs().all()) {
      part.ports.push_back({.name = input.name()});
    }
    const std::optional<std::size_t> merge_stage = intake.only_merge();
    std::string merge_name;
    if (merge_stage) {
      const std::string& inner = names_.operators[*merge_stage].inner_merge;
      merge_name = inner.empty() ? wiring_[*merge_stage].spec->name : inner;
    }
    intake.pipeline().account(part, counters_, merge_name);
    for (std::size_t input = 0; input < part.ports.size(); ++input) {
      const std::size_t stage = intake.source_of(input);
      read_by_[stage] += part.ports[input].tally;
      if (intake.pipeline().merges_as_it_reads() && merge_stage != stage) {
        read_by_[merge_stage.value()] += part.ports[input].tally;
      }
    }
    for (feeds::StreamSummary& stream : part.streams) {
      stream.input += static_cast<std::uint32_t>(summary_.ports.size());
      summary_.streams.push_back(stream);
    }
    summary_.duplicates += part.duplicates;
    std::ranges::copy(part.ports, std::back_inserter(summary_.ports));
    std::ranges::copy(intake.plan().notes, std::back_inserter(summary_.notes));
    std::ranges::copy(intake.pipeline().notes, std::back_inserter(summary_.notes));
    std::ranges::copy(part.losses, std::back_inserter(summary_.losses));
    add_input_notes(summary_, intake.inputs());
    summary_.spilled_bytes += intake.bytes_spilled();
  }

  void add_operator(std::size_t index) {
    const Stage& stage = wiring_[index];
    const NodeNames::Operator& nodes = names_.operators[index];
    const auto total = [&](std::string_view counter) { return sum(nodes.own, counter); };
    const std::uint64_t undispatched = counters_.value(nodes.split, "rejected");
    const auto paired = feeds::DeduplicationCounts::of(counters_, nodes.deduplicator);
    const auto flagged = [&](std::string_view flag, std::uint64_t copies) {
      const std::uint64_t all = total(flag) + counters_.value(nodes.inner_merge, flag);
      return all - std::min(all, copies);
    };
    MergeSummary::Operator own{stage.spec->name, ledger_of(index, undispatched),
                               flagged("late", paired.late), flagged("bad_time", paired.bad_time),
                               paired.duplicates};
    own.ledger.in -= paired.duplicates;
    own.ledger.out -= paired.duplicates + paired.covered;
    own.ledger.filtered += paired.covered;
    paired_ += paired;
    if (stage.is(bars)) {
      own.bars = std::exchange(own.ledger.out, total("in_bars"));
      summary_.combined += own.ledger.out - *own.bars;
    } else if (stage.is(sink)) {
      own.digest = digest_of(digests_of(nodes.own));
      own.batches = total("batches");
      note_drops(summary_, "'" + own.name + "'", own.ledger.dropped);
    }
    read_ += stage.is(source) ? own.ledger.in + paired.duplicates : 0;
    require_balance(!stage.is(sink) || total("rows_written") == own.ledger.out, own.name,
                    own.ledger);
    summary_.late += own.late;
    summary_.bad_time += own.bad_time;
    summary_.forced += total("forced") + total(feeds::forced_by_quiet_stream) +
                       counters_.value(nodes.inner_merge, "forced");
    if (stage.content != Content::rejects) {
      add_to_whole(stage, own);
    }
    add_outcome(index, own, undispatched);
    note_surprises(stage);
    summary_.operators.push_back(std::move(own));
  }

  MergeSummary finish(const RunReport& report) && {
    summary_.copies = sum(names_.copiers, "copies");
    summary_.ledger.in = read_ + summary_.copies - paired_.duplicates;
    add_duplicates(summary_, paired_);
    summary_.ledger.out += summary_.combined;
    require_balance(true, wiring_.job().name, summary_.ledger);
    summary_.digest = digest_of(digests_);
    summary_.threads = report.threads;
    std::ranges::copy(report.notes, std::back_inserter(summary_.notes));
    add_streams(summary_);
    return std::move(summary_);
  }

 private:
  [[nodiscard]] std::uint64_t sum(const std::vector<std::string>& nodes,
                                  std::string_view counter) const {
    std::uint64_t total = 0;
    for (const std::string& node : nodes) {
      total += counters_.value(node, counter);
    }
    return total;
  }

  // One node may read the captures of several sources, and merge them too. Each source is given
  // back what its own inputs held.
  [[nodiscard]] Ledger ledger_of(std::size_t index, std::uint64_t undispatched) const {
    const feeds::Tally& read = read_by_[index];
    const auto total = [&](std::string_view counter) {
      return sum(names_.operators[index].own, counter);
    };
    if (wiring_[index].is(source)) {
      // A file that was cut short has been read further than its source got.
      return was_cut_short_
                 ? Ledger{total("in"), total("out"), total("filtered"), total("rejected"),
                          total("dropped")}
                 : Ledger{read.all(), read.taken, read.filtered, read.rejected, read.dropped};
    }
    const std::uint64_t drops = sum(names_.operators[index].droppers, "dropped");
    return {total("in") + undispatched + drops - read.filtered - read.rejected, total("out"),
            total("filtered") - read.filtered, total("rejected") + undispatched - read.rejected,
            total("dropped") + drops};
  }

  // A channel that was never used has none.
  [[nodiscard]] std::vector<std::uint64_t> digests_of(const std::vector<std::string>& nodes) const {
    std::vector<std::uint64_t> digests;
    for (const std::string& node : nodes) {
      if (const std::uint64_t digest = counters_.value(node, "digest"); digest != 0) {
        digests.push_back(digest);
      }
    }
    return digests;
  }

  void add_to_whole(const Stage& stage, const MergeSummary::Operator& own) {
    summary_.ledger.filtered += own.ledger.filtered;
    summary_.ledger.rejected += own.ledger.rejected;
    summary_.ledger.dropped += own.ledger.dropped;
    if (stage.is(sink)) {
      summary_.ledger.out += own.ledger.out;
      digests_.push_back(own.digest.value_or(0));
    }
  }

  void add_outcome(std::size_t index, const MergeSummary::Operator& own,
                   std::uint64_t undispatched) {
    const Stage& stage = wiring_[index];
    const bool is_read = !wiring_.readers_of(index, /*errors=*/true).empty();
    const bool keeps_undispatched = names_.operators[index].split_has_error_port;
    // A reader with no error port has stopped the run, or reported the loss itself.
    const std::uint64_t lost =
        (is_read || stage.is(source) ? 0 : own.ledger.rejected - undispatched) +
        (keeps_undispatched ? 0 : undispatched);
    if (lost > 0 && stage.is(sink)) {
      summary_.losses.push_back(fmt::format(
          "records for '{}' had no channel to go to, and were left out ({}). Put a union before it "
          "in its region and read that one's errors, or pass --allow-loss.",
          own.name, lost));
    } else if (lost > 0) {
      summary_.losses.push_back(
          fmt::format("'{0}' rejected records, and they were left out ({1}). To see them and why, "
                      "add a sink{2} "
                      "with inputs = [\"{0}.errors\"], or pass --allow-loss.",
                      own.name, lost, stage.region ? " outside the region" : ""));
    } else if (own.ledger.rejected > 0 && is_read) {
      summary_.notes.push_back(
          fmt::format("records went to {}.errors ({}).", own.name, own.ledger.rejected));
    }
    if (own.late > 0 && stage.spec->settings.late != Late::reject) {
      summary_.notes.push_back(
          fmt::format("'{}' passed late records on out of order ({}). Widen reorder to sort them.",
                      own.name, own.late));
    }
    if (own.bad_time > 0 && stage.spec->settings.late != Late::reject) {
      summary_.notes.push_back(fmt::format(
          "'{}' flagged trades bad_time, and passed them on out of order ({}). Check the clocks, "
          "or raise max_ahead.",
          own.name, own.bad_time));
    }
  }

  // What the file may have asked for without meaning to.
  void note_surprises(const Stage& stage) {
    const std::string& name = stage.spec->name;
    if (!stage.is(merge) && !stage.is(unite) && stage.content != Content::rejects &&
        wiring_.inputs_of(stage, stage.channel.value_or(0)).size() > 1) {
      summary_.notes.push_back(fmt::format(
          "'{}' took its inputs as they arrived. For time order, put a merge before it.", name));
    }
    for (const Link& link : stage.links) {
      if (wiring_[link.from].is_lane && !link.input->style && !stage.channel &&
          wiring_.job().regions[stage.region.value()].width > 1) {
        summary_.notes.push_back(fmt::format(
            "every channel of '{}' got a copy of '{}', since that input names no dispatch.", name,
            link.input->from));
      }
    }
  }

  bool was_cut_short_;
  std::uint64_t read_ = 0;
  feeds::DeduplicationCounts paired_;
  const Wiring& wiring_;
  const NodeNames& names_;
  const CounterRegistry& counters_;
  std::vector<feeds::Tally> read_by_;  // By source, or by a merge that reads for its sources.
  std::vector<std::uint64_t> digests_;
  MergeSummary summary_;
};

}  // namespace

MergeSummary summarise_job(const Wiring& wiring, const Intakes& intakes, const NodeNames& names,
                           const RunReport& report, const CounterRegistry& counters) {
  JobAccounts accounts(wiring, names, counters, report.stopped);
  for (const auto& [family, intake] : intakes) {
    accounts.add_intake(intake);
  }
  for (std::size_t index = 0; index < wiring.stages().size(); ++index) {
    if (!wiring[index].is_lane) {
      accounts.add_operator(index);
    }
  }
  return std::move(accounts).finish(report);
}

}  // namespace tapeline::job
