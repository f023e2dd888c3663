#include "supervisor.hpp"

#include <cstdlib>

#include "log.hpp"

namespace tapeline::cli {

// Or the unit would time out with no reason given.
void report_to_systemd(Progress& progress) {
  if (std::getenv("NOTIFY_SOCKET") == nullptr) {  // NOLINT(concurrency-mt-unsafe): none is set
    return;
  }
  progress.on_health = [](Progress::Health health) {
    if (health == Progress::Health::ready) {
      say("this build cannot notify systemd. Build it with libsystemd-dev, or give the unit "
          "Type=exec and no WatchdogSec=.",
          Severity::warning);
    }
  };
}

}  // namespace tapeline::cli
