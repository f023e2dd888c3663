#include "supervisor.hpp"

#include <chrono>
#include <cstdint>
#include <system_error>
#include <utility>

#include <systemd/sd-daemon.h>

#include "log.hpp"

namespace tapeline::cli {
namespace {

class Notifier {
 public:
  Notifier() noexcept {
    if (std::uint64_t microseconds = 0; ::sd_watchdog_enabled(0, &microseconds) > 0) {
      // A quarter and not the usual half, so that only a stall of most of the limit is fatal.
      between_pings_ = std::chrono::microseconds(microseconds / 4);
      next_ping_ = Clock::now();
    }
  }

  void operator()(Progress::Health health) {
    if (health == Progress::Health::ready) {
      notify("READY=1");
    } else if (health == Progress::Health::stopping) {
      notify("STOPPING=1");
    } else if (const Clock::time_point now = Clock::now(); now >= next_ping_) {
      next_ping_ = now + between_pings_;
      notify("WATCHDOG=1");
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Without NOTIFY_SOCKET, sd_notify does nothing.
  void notify(const char* state) {
    if (const int result = ::sd_notify(0, state);
        result < 0 && !std::exchange(has_complained_, true)) {
      say("systemd cannot be notified: " + std::generic_category().message(-result) +
              ". Correct NOTIFY_SOCKET, or unset it.",
          Severity::warning);
    }
  }

  Clock::duration between_pings_{};
  Clock::time_point next_ping_ = Clock::time_point::max();
  bool has_complained_ = false;
};

}  // namespace

void report_to_systemd(Progress& progress) { progress.on_health = Notifier(); }

}  // namespace tapeline::cli
