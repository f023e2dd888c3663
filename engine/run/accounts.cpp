#include "engine/run/accounts.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/duplicates/duplicates.hpp"
#include "engine/graph/consolidating.hpp"
#include "engine/run/input_report.hpp"
#include "engine/run/outcomes.hpp"
#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::engine {
namespace {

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
  explicit JobAccounts(const FinishedRun& run) : run_(run), read_by_(run.wiring.stages().size()) {}

  void add_sources(const SourceSet& sources) {
    const std::optional<std::size_t> merge = sources.only_merge();
    std::string merge_name;
    if (merge) {
      const std::string& inner = run_.names.operators[*merge].inner_merge;
      merge_name = inner.empty() ? run_.wiring[*merge].spec->name : inner;
    }
    Report part = report_of(sources.pipeline(), sources.inputs(), run_.counters, merge_name);
    for (std::uint32_t input = 0; input < part.ports.size(); ++input) {
      const std::size_t stage = sources.source_of(input);
      read_by_[stage] += part.ports[input].tally;
      if (sources.pipeline().merges_as_it_reads() && merge != stage) {
        reading_merges_.insert(merge.value());
        read_by_[*merge] += run_.graph.stopped ? feeds::Tally() : part.ports[input].tally;
      }
    }
    std::ranges::copy(sources.plan().notes, std::back_inserter(report_.notes));
    append(report_, std::move(part));
    report_.spilled_bytes += sources.space().bytes_spilled();
  }

  void add_operator(std::size_t index) {
    const Stage& stage = run_.wiring[index];
    const NodeNames::Operator& nodes = run_.names.operators[index];
    const std::uint64_t undispatched = run_.counters.value(nodes.split, "rejected");
    const auto paired = feeds::DeduplicationCounts::of(run_.counters, nodes.deduplicator);
    const auto flagged = [&](std::string_view flag, std::uint64_t copies) {
      const std::uint64_t all = sum(nodes.own, flag) + run_.counters.value(nodes.inner_merge, flag);
      return all - std::min(all, copies);
    };
    Report::Operator own{stage.spec->name, ledger_of(index, paired), flagged("late", paired.late),
                         flagged("bad_time", paired.bad_time), paired.duplicates};
    const bool reads =
        stage.is(OperatorKind::source) || (run_.graph.stopped && reading_merges_.contains(index));
    read_ += reads ? own.ledger.in : 0;
    own.ledger.in += undispatched - paired.duplicates;
    own.ledger.rejected += undispatched;
    own.ledger.out -= paired.duplicates + paired.covered;
    own.ledger.filtered += paired.covered;
    paired_ += paired;
    add_consolidation(nodes.consolidator, own.ledger);
    note_unmatched_busts(nodes.hindsight);
    if (stage.is(OperatorKind::bars)) {
      own.bars = std::exchange(own.ledger.out, sum(nodes.own, "in_bars"));
      report_.combined += own.ledger.out - *own.bars;
    } else if (stage.is(OperatorKind::own)) {
      balance_own(own.ledger);
    } else if (stage.is(OperatorKind::sink)) {
      add_sink(index, own);
    }
    require_balance(true, own.name, own.ledger);
    report_.late += own.late;
    report_.bad_time += own.bad_time;
    report_.forced += sum(nodes.own, "forced") + sum(nodes.own, feeds::forced_by_quiet_stream) +
                      run_.counters.value(nodes.inner_merge, "forced");
    add_delays(nodes.inner_merge);
    for (const std::string& node : nodes.own) {
      add_delays(node);
    }
    if (stage.content != Content::rejects) {
      add_to_whole(stage, own);
    }
    if (!run_.wiring.job().is_chain()) {
      add_operator_outcome(report_, run_.wiring, index, own,
                           {undispatched, nodes.split_has_error_port});
    }
    report_.operators.push_back(std::move(own));
  }

  Report finish() && {
    const JobGraph& job = run_.wiring.job();
    report_.copies = made_;
    report_.missing -= std::min(report_.missing, missing_twice_);
    if (job.is_chain()) {
      // Every sink is offered every record, so the one that has least speaks for them all.
      const auto least =
          std::ranges::min_element(sinks_, {}, [](const auto& one) { return one.first.out; });
      sinks_ = {{least->first, sinks_.front().second}};
    } else {
      report_.copies += sum(run_.names.copiers, "copies");
    }
    std::vector<std::uint64_t> digests;
    for (const auto& [ledger, digest] : sinks_) {
      report_.ledger.out += ledger.out;
      add_left_out(ledger);
      digests.push_back(digest);
    }
    report_.ledger.in = read_ + report_.copies - paired_.duplicates;
    report_.ledger.out += report_.combined;
    require_balance(true, job.name, report_.ledger);
    report_.digest = job.settings.wants_digest() ? digest_of(digests) : 0;
    report_.threads = run_.graph.threads;
    std::ranges::copy(run_.graph.notes, std::back_inserter(report_.notes));
    add_duplicates(report_, paired_);
    std::ranges::stable_sort(report_.streams, {}, [](const feeds::StreamSummary& stream) {
      return std::pair(stream.input, stream.address);
    });
    if (job.is_chain()) {
      add_chain_outcome(report_, run_.source_sets.begin()->second.plan());
      report_.operators.clear();
    }
    return std::move(report_);
  }

 private:
  [[nodiscard]] std::uint64_t sum(const std::vector<std::string>& nodes,
                                  std::string_view counter) const {
    std::uint64_t total = 0;
    for (const std::string& node : nodes) {
      total += run_.counters.value(node, counter);
    }
    return total;
  }

  void note_unmatched_busts(const std::string& node) {
    if (const std::uint64_t count = node.empty() ? 0 : sum({node}, "unmatched"); count > 0) {
      report_.notes.emplace_back(fmt::format(
          "some cancels or corrections name no trade of these inputs, and so change no bar ({}). "
          "Unless their trades are from before the inputs, check their ids, prices and sizes.",
          count));
    }
  }

  // An NBBO that leaves beside its quote is one record more, which counts as having been read.
  void add_consolidation(const std::string& node, Ledger& ledger) {
    if (node.empty()) {
      return;
    }
    const Ledger counted = run_.counters.ledger(node);
    const std::uint64_t made = counted.out + counted.filtered - counted.in;
    read_ += made;
    ledger.in += made;
    ledger.out += made - counted.filtered;
    ledger.filtered += counted.filtered;
    if (run_.counters.value(node, quotes_consolidated) == 0) {
      report_.notes.emplace_back(
          "no input gave a quote for the selected symbols and times, so there is no NBBO. It needs "
          "a feed of orders or of quotes.");
    }
    if (run_.counters.value(node, recordings_contested) > 0) {
      report_.notes.emplace_back(
          "recorded NBBOs that share a venue overlap in time and differ, so the latest of them "
          "held, and not the best. To get the best, merge their quotes.");
    }
  }

  // Of several merges, the slowest is told.
  void add_delays(const std::string& node) {
    const auto counted = [&](std::string_view name) {
      return std::chrono::nanoseconds(run_.counters.value(node, name));
    };
    const auto trades = static_cast<std::int64_t>(run_.counters.value(node, "out"));
    report_.mean_delay =
        std::max(report_.mean_delay, counted("held_ns") / std::max<std::int64_t>(trades, 1));
    report_.p99_delay = std::max(report_.p99_delay, counted("p99_held_ns"));
  }

  // One node may read the captures of several sources, and merge them too. Each source is given
  // back what its own inputs held.
  [[nodiscard]] Ledger ledger_of(std::size_t index,
                                 const feeds::DeduplicationCounts& paired) const {
    const Stage& stage = run_.wiring[index];
    const NodeNames::Operator& nodes = run_.names.operators[index];
    const feeds::Tally& read = read_by_[index];
    if (stage.is(OperatorKind::merge) && nodes.own.empty()) {
      // It had nothing to merge, and only took out copies.
      return {paired.duplicates + paired.covered, paired.duplicates + paired.covered};
    }
    const Ledger counted{sum(nodes.own, "in"), sum(nodes.own, "out"), sum(nodes.own, "filtered"),
                         sum(nodes.own, "rejected"), sum(nodes.own, "dropped")};
    if (stage.is(OperatorKind::source)) {
      // A file that was cut short has been read further than its source got.
      return run_.graph.stopped
                 ? counted
                 : Ledger{read.all(), read.taken, read.filtered, read.rejected, read.dropped};
    }
    return {counted.in - read.filtered - read.rejected, counted.out,
            counted.filtered - read.filtered, counted.rejected - read.rejected, counted.dropped};
  }

  // A user's operator may make trades, or keep some without saying so.
  void balance_own(Ledger& ledger) noexcept {
    const std::uint64_t accounted = ledger.out + ledger.filtered + ledger.rejected + ledger.dropped;
    made_ += std::max(accounted, ledger.in) - ledger.in;
    ledger.filtered += std::max(accounted, ledger.in) - accounted;
    ledger.in = std::max(accounted, ledger.in);
  }

  // Within a channel, the branch that has least speaks for them all.
  void add_sink(std::size_t index, Report::Operator& own) {
    const std::map<std::string, Diagnostic> failures = run_.outputs.failures_of(index);
    const bool is_users = !run_.wiring[index].spec->settings.sinks.empty();
    std::vector<std::uint64_t> digests;
    own.batches = 0;
    for (const std::vector<NodeNames::Branch>& branches : run_.names.operators[index].branches) {
      std::optional<Ledger> least;
      for (const NodeNames::Branch& branch : branches) {
        Ledger ledger = run_.counters.ledger(branch.sink);
        require_balance(is_users || run_.counters.value(branch.sink, "rows_written") == ledger.out,
                        own.name, ledger);
        const std::uint64_t overflow = run_.counters.value(branch.backlog, "dropped");
        missing_twice_ =
            std::max(missing_twice_, run_.counters.value(branch.sink, "missing_twice"));
        ledger.in += overflow;
        ledger.dropped += overflow;
        const auto failure = failures.find(branch.output);
        add_output_loss(report_, is_users ? own.name : branch.output, ledger.dropped,
                        failure != failures.end() ? &failure->second : nullptr);
        least = least && least->out <= ledger.out ? *least : ledger;
      }
      own.ledger += least.value();
      *own.batches += run_.counters.value(branches.front().sink, "batches");
      // A channel that was never used has none.
      if (const std::uint64_t digest = run_.counters.value(branches.front().sink, "digest");
          digest != 0) {
        digests.push_back(digest);
      }
    }
    own.digest = digest_of(digests);
  }

  void add_to_whole(const Stage& stage, const Report::Operator& own) {
    if (stage.is(OperatorKind::sink)) {
      sinks_.emplace_back(own.ledger, own.digest.value_or(0));
    } else {
      add_left_out(own.ledger);
    }
  }

  void add_left_out(const Ledger& ledger) noexcept {
    report_.ledger += {0, 0, ledger.filtered, ledger.rejected, ledger.dropped};
  }

  const FinishedRun& run_;
  std::uint64_t read_ = 0;
  std::uint64_t made_ = 0;           // By the user's operators.
  std::uint64_t missing_twice_ = 0;  // In gaps that several inputs carry.
  feeds::DeduplicationCounts paired_;
  std::vector<feeds::Tally> read_by_;  // By source, or by a merge that reads for its sources.
  std::set<std::size_t> reading_merges_;
  std::vector<std::pair<Ledger, std::uint64_t>> sinks_;  // With their digests.
  Report report_;
};

}  // namespace

Report account_for(const FinishedRun& run) {
  JobAccounts accounts(run);
  for (const auto& [number, sources] : run.source_sets) {
    accounts.add_sources(sources);
  }
  for (std::size_t index = 0; index < run.wiring.stages().size(); ++index) {
    if (!run.wiring[index].is_lane) {
      accounts.add_operator(index);
    }
  }
  return std::move(accounts).finish();
}

}  // namespace tapeline::engine
