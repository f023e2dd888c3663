#include "feeds/io/input/recordings.hpp"

#include <algorithm>
#include <ranges>

namespace tapeline::feeds {

void Recordings::add(const Status& status, const NameTable& names) {
  const std::string_view feed = names.instrument(status.instrument).symbol;
  if (status.kind == StatusKind::gap) {
    current().gaps.push_back({std::string(feed), {status.first, status.last}, status.ts_recv});
  } else if (status.kind == StatusKind::late_join) {
    current().joined_late.emplace_back(feed);
  } else if (status.kind == StatusKind::position) {
    std::vector<RecordedRun::Span>& spans = current().spans;
    const auto latest =
        std::ranges::find(spans | std::views::reverse, feed, &RecordedRun::Span::feed);
    // One that has nothing yet begins a session.
    if (latest != spans.rend() && latest->first == status.first &&
        (status.last >= status.first || latest->last < latest->first)) {
      latest->last = status.last;
      latest->reached = status.ts_recv;
    } else {
      spans.push_back({std::string(feed), std::string(names.conditions(status.reason)),
                       status.first, status.last, status.ts_recv, status.ts_recv});
    }
  }
}

}  // namespace tapeline::feeds
