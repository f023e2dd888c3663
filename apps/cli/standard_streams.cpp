#include "standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace tapeline::cli {

bool reserve_standard_streams() noexcept {
  for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
    // Not /dev/null, which would pass for an empty input or swallow the tape.
    if (::fcntl(number, F_GETFD) < 0 && ::open("/", O_PATH) != number) {
      return false;
    }
  }
  return true;
}

}  // namespace tapeline::cli
