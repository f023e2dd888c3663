#include "feeds/io/input/status_board.hpp"

#include <algorithm>

#include <boost/lockfree/policies.hpp>
#include <boost/lockfree/queue.hpp>

#include <tapeline/core/loss.hpp>

namespace tapeline::feeds {

struct StatusQueue::State {
  // A market-wide halt is one for each listed symbol.
  boost::lockfree::queue<Status> queue{32'768};
};

StatusQueue::StatusQueue(bool wants_losses)
    : state_(std::make_unique<State>()), wants_losses_(wants_losses) {}
StatusQueue::~StatusQueue() = default;

void StatusQueue::push(const Status& status) noexcept {
  // Every option of a venue can be halted at once, and there are over a million.
  constexpr std::int64_t most_waiting = std::int64_t{1} << 22U;
  if (is_loss(status.kind) && !wants_losses_) {
    return;
  }
  if (waiting_.load(std::memory_order_relaxed) < most_waiting && state_->queue.push(status)) {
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
