#include "feeds/wire/recovery/snapshot_fetcher.hpp"

#include <algorithm>
#include <new>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {

SnapshotFetcher::SnapshotFetcher(Fetch fetch, Teller teller)
    : fetch_(std::move(fetch)), teller_(std::move(teller)) {
  thread_.start([this] { take_order(); });
}

void SnapshotFetcher::ask(const ServiceRequest& request) noexcept {
  state_ = State::fetching;
  orders_.post(request);
}

void SnapshotFetcher::release() noexcept {
  state_ = State::idle;
  orders_.post(std::nullopt);
}

void SnapshotFetcher::take_order() {
  using namespace std::chrono_literals;
  constexpr std::chrono::milliseconds longest_pause = 1min;
  thread_.wait({orders_.arrival()});
  const std::optional<std::optional<ServiceRequest>> order = orders_.take();
  if (!order || state() == State::ready) {
    return;
  }
  std::exchange(snapshot_, {});
  if (const std::optional<ServiceRequest>& request = *order) {
    pause_ = ColdClock::now() - last_fetched_ > longest_pause ? 0ms : pause_;
    thread_.wait({}, last_fetched_ + pause_);
    const State outcome = fetch(*request);
    last_fetched_ = ColdClock::now();
    pause_ = std::clamp<std::chrono::milliseconds>(2 * pause_, 250ms, longest_pause);
    state_ = outcome;
  }
}

SnapshotFetcher::State SnapshotFetcher::fetch(const ServiceRequest& request) {
  try {
    snapshot_ = fetch_(thread_, request);
    return State::ready;
  } catch (const ServiceFault& fault) {
    teller_.tell(fault.what());
    return fault.is_final() ? State::refused : State::failed;
  } catch (const FeedError& error) {
    teller_.tell(error.diagnostic().unworded());
  } catch (const std::bad_alloc&) {
    teller_.tell("there is no memory for its snapshot. Free some, or leave snapshot= out.");
  }
  return State::failed;
}

}  // namespace tapeline::feeds
