#include "engine/duplicates/duplicates.hpp"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "engine/graph/record_context.hpp"
#include "engine/inputs/trade_readers.hpp"
#include "feeds/io/input/catalogue.hpp"

namespace tapeline::engine {
namespace {

using Mode = feeds::DeduplicationOptions::Mode;

bool is_file_of(const OpenInput& input, std::string_view feed) noexcept {
  return input.format().file != nullptr && input.format().file->feed == feed;
}

bool may_hold_several_streams(const Plan& plan, OpenInput& input) {
  // A tape keeps its recorded order only once it is known to be one, or if it is a pipe.
  const bool is_one_tape = plan.order == Order::stacked && plan.inputs[input.about().number].size;
  return input.is_capture() || is_file_of(input, "dbn") ||
         (is_file_of(input, "tape") && !is_one_tape);
}

bool may_overlap(const Plan& plan, Inputs& inputs, const std::vector<std::uint32_t>& numbers) {
  std::set<std::string> venues;
  return std::ranges::any_of(numbers, [&](std::uint32_t number) {
    const std::optional<std::string>& venue = plan.inputs[number].feed.venue;
    const feeds::Protocol* const protocol = feeds::protocol_named_by(plan.inputs[number].feed);
    const bool has_own_venue = venue && !venue->empty() && venues.insert(*venue).second &&
                               (protocol == nullptr || protocol->kind != FeedKind::consolidated);
    return may_hold_several_streams(plan, inputs[number]) || (numbers.size() > 1 && !has_own_venue);
  });
}

Mode mode_of(const Plan& plan) {
  if (plan.order == Order::exact) {
    return trade_key_of(plan.job) == &Trade::ts_event ? Mode::sorted : Mode::unsorted;
  }
  if (plan.is_live) {
    return Mode::live;
  }
  return plan.has_pipes() || trade_key_of(plan.job) != &Trade::ts_event ? Mode::unsorted
                                                                        : Mode::nearly_sorted;
}

/// A direct copy waits in the merge for no longer than the hold. That of captures runs on their own
/// clock, and a wait by the host's would make the result depend on its speed.
std::chrono::nanoseconds tie_wait_of(const Plan& plan, const Upstream& upstream) {
  if (trade_key_of(plan.job) != &Trade::ts_event) {
    return {};
  }
  const bool is_timed = plan.is_live || (plan.has_pipes() && !plan.has_receive_times);
  return is_timed && upstream.max_hold ? std::max(*upstream.max_hold, std::chrono::nanoseconds(1))
                                       : std::chrono::nanoseconds::max();
}

bool is_read_beforehand(const Plan& plan, const Port& port,
                        const std::vector<std::uint32_t>& direct) {
  return std::ranges::count(direct, port.front()) > 0 && plan.can_read_twice(port);
}

/// A table has no direct trades.
std::vector<bool> inputs_in_coverage(const Plan& plan, Inputs& inputs,
                                     const std::vector<std::uint32_t>& direct) {
  std::vector<bool> is_in(plan.inputs.size());
  for (const Port& port : plan.ports) {
    const bool is_read = is_read_beforehand(plan, port, direct);
    for (const std::uint32_t input : port) {
      is_in[input] = is_read || inputs[input].table() != nullptr;
    }
  }
  return is_in;
}

/// A tape does not say what was left out of it, and a rejected message leaves no gap. Inputs with
/// such a message show only once they have been read, so they join `partial` and all starts again.
std::optional<feeds::Coverage> learn_coverage(const Plan& plan,
                                              const std::vector<std::uint32_t>& direct,
                                              std::set<std::uint32_t>& partial) {
  feeds::Coverage coverage;
  for (const Port& port : plan.ports) {
    if (is_read_beforehand(plan, port, direct)) {
      std::atomic<std::uint64_t> bytes_read{0};
      const PortCopy copy(plan, port, bytes_read);
      NameTable names;
      const feeds::TradeSchema schema{&names};
      const auto reader = open_trades(plan, copy.inputs(), schema);
      const bool is_partial =
          is_file_of(*copy.inputs().front(), "tape") || partial.contains(port.front());
      coverage.learn(*reader, names, {is_partial, copy.inputs().front()->is_capture()});
      if (!is_partial && reader->tally().rejected > 0) {
        partial.insert(port.front());
        return std::nullopt;
      }
    }
  }
  return coverage;
}

feeds::Coverage find_coverage(const Plan& plan, const std::vector<std::uint32_t>& direct) {
  for (std::set<std::uint32_t> partial;;) {
    if (std::optional<feeds::Coverage> coverage = learn_coverage(plan, direct, partial)) {
      return std::move(*coverage);
    }
  }
}

}  // namespace

std::unique_ptr<Operator<Trade, Trade>> make_deduplicating(const Plan& plan, Inputs& inputs,
                                                           const NameTable& names,
                                                           Upstream upstream) {
  std::vector<std::uint32_t> all = upstream.whole;
  std::ranges::copy(upstream.indirect, std::back_inserter(all));
  if (plan.keeps_copies() || !may_overlap(plan, inputs, all)) {
    return nullptr;
  }
  feeds::DeduplicationOptions options{.mode = mode_of(plan),
                                      .paired_in = std::move(upstream.paired_in),
                                      .tie_wait = tie_wait_of(plan, upstream),
                                      .knows_ends = compares_books(plan, inputs),
                                      .resumption = upstream.resumption};
  // A table is never known to hold all of a venue's trades.
  std::erase_if(upstream.whole,
                [&](std::uint32_t input) { return inputs[input].table() != nullptr; });
  if (!plan.is_live) {
    options.is_in_coverage = inputs_in_coverage(plan, inputs, upstream.whole);
    options.find_coverage = [&plan, direct = std::move(upstream.whole)] {
      return find_coverage(plan, direct);
    };
  }
  return feeds::make_deduplicating(names, std::move(options));
}

bool compares_books(const Plan& plan, Inputs& inputs) {
  std::vector<std::uint32_t> all(plan.inputs.size());
  std::iota(all.begin(), all.end(), 0U);
  return !plan.job.all_kinds().are_trades_alone() && all.size() > 1 && plan.has_one_merge &&
         !plan.embedding && !plan.keeps_copies() && may_overlap(plan, inputs, all);
}

std::vector<Diagnostic> notes_on_coverage(const Plan& plan, Inputs& inputs) {
  const auto unknown = std::ranges::find_if(inputs.all(), [&](OpenInput& input) {
    return input.table() == nullptr && !plan.inputs[input.about().number].size;
  });
  if (plan.keeps_copies() || unknown == inputs.all().end() ||
      std::ranges::none_of(inputs.all(), &OpenInput::is_taq)) {
    return {};
  }
  return {fmt::format(
      "{}: it cannot be read beforehand to learn what it covers, so Daily TAQ repeats those of its "
      "trades whose times or sizes differ, and its cancels. Give it as a file.",
      unknown->name())};
}

void add_duplicates(Report& summary, const feeds::DeduplicationCounts& counts) {
  summary.duplicates += counts.duplicates;
  if (counts.covered > 0) {
    summary.notes.emplace_back(
        fmt::format("consolidated trades were filtered where a direct feed covers their venue, "
                    "symbol and time ({}). To keep both, pass <<keep-duplicates>>.",
                    counts.covered));
  }
  if (counts.too_old > 0) {
    summary.notes.emplace_back(fmt::format(
        "trades came more than {} trades behind another stream, too late to be compared with it, "
        "and were kept ({}). If the two overlap, merge their recordings by ts_event.",
        feeds::DeduplicationOptions{}.window, counts.too_old));
  }
}

}  // namespace tapeline::engine
