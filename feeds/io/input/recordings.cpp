#include "feeds/io/input/recordings.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace tapeline::feeds {

void RecordedRun::end(std::int64_t alive_at) noexcept {
  ended_at = std::max(alive_at, delivered_at);
  for (const Span& span : spans) {
    ended_at = std::max(ended_at, span.reached);
  }
}

void Recordings::add(const Status& status, const NameTable& names) {
  const std::string_view feed = names.instrument(status.instrument).symbol;
  if (status.kind == StatusKind::gap) {
    current().gaps.push_back({std::string(feed), {status.first, status.last}, status.ts_recv});
    return;
  }
  std::vector<RecordedRun::Span>& spans = current().spans;
  const auto latest =
      std::ranges::find(spans | std::views::reverse, feed, &RecordedRun::Span::feed);
  const bool is_known = latest != spans.rend();
  if (status.kind == StatusKind::position) {
    PositionName name = PositionName::of(names.conditions(status.reason));
    if (is_known && latest->first == status.first && latest->name.session == name.session) {
      latest->name = std::move(name);
      latest->last = status.last;
      latest->reached = status.ts_recv;
    } else {
      spans.push_back({std::string(feed), std::move(name), status.first, status.last,
                       status.ts_recv, status.ts_recv});
    }
  } else if (is_known &&
             (status.kind == StatusKind::feed_up || status.kind == StatusKind::feed_down)) {
    latest->is_down = status.kind == StatusKind::feed_down;
  }
}

}  // namespace tapeline::feeds
