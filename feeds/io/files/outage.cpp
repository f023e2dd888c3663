#include "feeds/io/files/outage.hpp"

#include <utility>

namespace tapeline::feeds {

void Outage::begin(const Diagnostic& cause, bool gives_up) {
  const bool was_up = !std::exchange(retry_at_, Clock::now() + std::chrono::seconds(1));
  if (gives_up) {
    failure_ = cause;
    if (--*setup_.survivors == 0) {
      throw;
    }
  }
  if (was_up) {
    setup_.say(
        ranked(Severity::error,
               {cause.input, cause.place,
                cause.cause + (gives_up ? " The run goes on without it."
                                        : " The run goes on, and tries it again every second.")}));
  }
}

void Outage::end() {
  if (std::exchange(retry_at_, std::nullopt)) {
    setup_.say({setup_.name, {}, "it is being written again."});
  }
}

}  // namespace tapeline::feeds
