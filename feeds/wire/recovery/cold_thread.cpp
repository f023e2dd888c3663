#include "feeds/wire/recovery/cold_thread.hpp"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

/// Unwinds a cold thread.
struct Stopped : std::exception {};

}  // namespace

ColdClock::time_point from_now(std::chrono::nanoseconds wait) noexcept {
  const ColdClock::time_point now = ColdClock::now();
  return now + std::min(wait, ColdClock::time_point::max() - now);
}

std::array<Descriptor, 2> open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) != 0) {
    throw file_error("recovery", "make a pipe", errno);
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

ColdThread::~ColdThread() {
  if (thread_.joinable()) {
    stop_.post(0);
    thread_.join();
  }
}

void ColdThread::start(std::function<void()> turn) {
  thread_ = std::thread([repeated = std::move(turn)] {
    ::pthread_setname_np(::pthread_self(), "recovery");
    try {
      for (;;) {
        repeated();
      }
    } catch (const Stopped&) {
      return;
    }
  });
}

bool ColdThread::wait(std::initializer_list<pollfd> events, ColdClock::time_point until) const {
  std::array<pollfd, 3> all{stop_.arrival()};
  std::ranges::copy(events, &all[1]);
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - ColdClock::now());
    const int ready = ::poll(all.data(), 1 + events.size(),
                             static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000)));
    if (all[0].revents != 0) {
      throw Stopped();
    }
    if (ready > 0 || ColdClock::now() >= until) {
      return ready > 0;
    }
  }
}

void Teller::tell(const std::string& sentences) {
  ColdClock::time_point& quiet_until = quiet_until_[sentences];
  if (say_ && !sentences.empty() && ColdClock::now() >= quiet_until) {
    quiet_until = from_now(std::chrono::minutes(1));
    say_({feed_, server_, sentences});
  }
}

}  // namespace tapeline::feeds
