#include "feeds/io/input/status_board.hpp"

#include <algorithm>

#include <boost/lockfree/policies.hpp>
#include <boost/lockfree/queue.hpp>

namespace tapeline::feeds {

struct StatusQueue::State {
  // A market-wide halt is one for each listed symbol.
  boost::lockfree::queue<Status, boost::lockfree::fixed_sized<true>> queue{32'768};
};

StatusQueue::StatusQueue() : state_(std::make_unique<State>()) {}
StatusQueue::~StatusQueue() = default;

void StatusQueue::push(const Status& status) noexcept {
  if (state_->queue.bounded_push(status)) {
    waiting_.fetch_add(1, std::memory_order_release);
  } else {
    lost_.fetch_add(1, std::memory_order_relaxed);
  }
}

std::optional<Status> StatusQueue::pop_any() noexcept {
  Status status;
  if (!state_->queue.pop(status)) {
    return std::nullopt;
  }
  waiting_.fetch_sub(1, std::memory_order_relaxed);
  return status;
}

std::uint64_t StatusBoard::lost() const noexcept {
  std::uint64_t most = 0;
  for (const StatusQueue& queue : queues_) {
    most = std::max(most, queue.lost());
  }
  return most;
}

}  // namespace tapeline::feeds
