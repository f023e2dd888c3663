#include "pinning/src/receive_loop.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <sys/syscall.h>
#include <unistd.h>

namespace tapeline::detail {
namespace {

// Asking each of so few sockets is quicker than asking epoll and then the one that is ready.
constexpr std::size_t most_polled_directly = 3;

}  // namespace

ReceiveLoop::ReceiveLoop(std::span<Runner* const> sources)
    : rung_(sources.size()), deadlines_(sources.size(), std::pmr::get_default_resource()) {
  std::size_t sockets = 0;
  for (Runner* const source : sources) {
    for (const Doorbell* const doorbell : source->doorbells()) {
      sockets += doorbell->poller() == nullptr ? 1U : 0U;
    }
  }
  if (sockets > most_polled_directly) {
    epoll_ = ::epoll_create1(EPOLL_CLOEXEC);
    descriptors_.push_back(epoll_);
    events_.resize(sockets);
  }
  for (Runner* const source : sources) {
    source->sleeper = static_cast<std::uint32_t>(sleepers_.size());
    sleepers_.push_back({.source = source, .is_watched = !source->doorbells().empty()});
    for (Doorbell* const doorbell : source->doorbells()) {
      watch(*doorbell, source->sleeper);
    }
  }
}

void ReceiveLoop::watch(Doorbell& doorbell, std::uint32_t number) {
  if (Poller* const poller = doorbell.poller()) {
    if (std::ranges::count(pollers_, poller) == 0) {
      pollers_.push_back(poller);
      std::ranges::copy(poller->descriptors(), std::back_inserter(descriptors_));
    }
  } else if (events_.empty()) {
    descriptors_.push_back(doorbell.descriptor());
    sleepers_[number].is_watched = false;
    return;
  } else if (epoll_event event{.events = EPOLLIN, .data = {.ptr = &doorbell}};
             ::epoll_ctl(epoll_, EPOLL_CTL_ADD, doorbell.descriptor(), &event) != 0) {
    const int cause = epoll_ < 0 ? EMFILE : errno;
    ::close(epoll_);
    throw std::system_error(cause, std::generic_category(),
                            "cannot watch the sockets with epoll. Raise the limit on open files "
                            "(ulimit -n), or fs.epoll.max_user_watches");
  }
  doorbell.watch(&rung_, number);
}

ReceiveLoop::~ReceiveLoop() {
  for (const Sleeper& sleeper : sleepers_) {
    for (Doorbell* const doorbell : sleeper.source->doorbells()) {
      doorbell->watch(nullptr, 0);
    }
  }
  if (epoll_ >= 0) {
    ::close(epoll_);
  }
}

void ReceiveLoop::wake(std::chrono::nanoseconds now, std::vector<Runner*>& awake) {
  // With no timeout it cannot be interrupted. The C library's wrapper would add two atomic
  // operations, to make it a cancellation point.
  const long ready = events_.empty() ? 0
                                     : ::syscall(SYS_epoll_pwait, epoll_, events_.data(),
                                                 events_.size(), 0, nullptr, 0);
  for (long index = 0; index < ready; ++index) {
    static_cast<Doorbell*>(events_[static_cast<std::size_t>(index)].data.ptr)->ring();
  }
  for (Poller* const poller : pollers_) {
    poller->poll(now);
  }
  for (const std::uint32_t number : rung_.members()) {
    wake_one(number, awake);
  }
  rung_.clear();

  if (std::exchange(last_time_, now) > now) [[unlikely]] {
    wake_all(awake);  // The clock was set back, and their deadlines with it.
  } else if (deadline() <= now) [[unlikely]] {
    wake_the_due(now, awake);
  }
}

void ReceiveLoop::wake_all(std::vector<Runner*>& awake) {
  for (std::uint32_t number = 0; number < sleepers_.size(); ++number) {
    wake_one(number, awake);
  }
}

void ReceiveLoop::wake_one(std::uint32_t number, std::vector<Runner*>& awake) noexcept {
  if (std::exchange(sleepers_[number].is_parked, false)) {
    --parked_;
    sleepers_[number].source->unpark();
    awake.push_back(sleepers_[number].source);
  }
}

void ReceiveLoop::wake_the_due(std::chrono::nanoseconds now, std::vector<Runner*>& awake) noexcept {
  while (deadline() <= now && !deadlines_.winner().is_absent()) {
    const auto number = static_cast<std::uint32_t>(deadlines_.winner().rank);
    const Sleeper& sleeper = sleepers_[number];
    if (sleeper.is_parked && sleeper.deadline > now) {
      deadlines_.set(number, {sleeper.deadline.count(), number});
    } else {
      deadlines_.set(number, Leaf<std::int64_t>::absent());
      wake_one(number, awake);
    }
  }
}

bool ReceiveLoop::park(Runner& source, std::chrono::nanoseconds deadline) {
  Sleeper& sleeper = sleepers_[source.sleeper];
  if (!sleeper.is_watched || !source.park()) {
    return false;
  }
  sleeper.is_parked = true;
  sleeper.deadline = deadline;
  ++parked_;
  if (deadline.count() < deadlines_.leaf(source.sleeper).key) {
    deadlines_.set(source.sleeper, {deadline.count(), source.sleeper});
  }
  return true;
}

}  // namespace tapeline::detail
