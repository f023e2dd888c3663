#include "feeds/io/input/relayed_losses.hpp"

#include <fmt/core.h>

#include <tapeline/core/loss.hpp>

namespace tapeline::feeds {

void RelayedLosses::add(const Status& loss, std::string_view subject, bool is_drop) {
  auto known = streams_.find(subject);
  StreamReport& stream =
      (known != streams_.end() ? known : streams_.try_emplace(std::string(subject)).first)->second;
  if (loss.kind == StatusKind::late_join) {
    stream.late_join = stream.late_join != 0 ? stream.late_join : loss.first;
    return;
  }
  stream.missing += missing_in(loss);
  dropped_ += is_drop ? missing_in(loss) : 0;
  // A heartbeat may have revealed the start of a gap, and a later packet the rest.
  if (stream.gap_count == stream.gaps.size() && !stream.gaps.empty() &&
      stream.gaps.back().last + 1 == loss.first) {
    stream.gaps.back().last = loss.last;
  } else if (++stream.gap_count <= StreamReport::most_gaps) {
    stream.gaps.push_back({loss.first, loss.last});
  }
}

void RelayedLosses::make_good(std::string_view feed) {
  if (const auto known = streams_.find(feed); known != streams_.end()) {
    known->second = {.late_join = known->second.late_join};
  }
}

std::optional<Diagnostic> RelayedLosses::loss() const {
  std::uint64_t gaps = 0;
  std::uint64_t missing = 0;
  std::string first;
  for (const auto& [subject, stream] : streams_) {
    gaps += stream.gap_count;
    missing += stream.missing;
    if (first.empty() && !stream.gaps.empty()) {
      first = fmt::format("{} to {}{}{}", stream.gaps.front().first, stream.gaps.front().last,
                          subject.empty() ? "" : " of ", subject);
    }
  }
  if (gaps == 0) {
    return std::nullopt;
  }
  return fmt::format(
      "it carries gaps from an earlier run ({}), such as {}: {} messages were missing from its "
      "feeds, and {} trades were dropped. Get them from a capture or another recording, or pass "
      "<<allow-loss>>.",
      gaps, first, missing - dropped_, dropped_);
}

}  // namespace tapeline::feeds
