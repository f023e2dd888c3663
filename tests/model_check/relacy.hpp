#pragma once

// Relacy without <relacy/relacy.hpp>, whose macros redefine new, delete and every memory order.

#include <source_location>

// clang-format off: each of these needs the ones before it
#include <relacy/base.hpp>
#include <relacy/context.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/atomic.hpp>
#include <relacy/backoff.hpp>
#include <relacy/var.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/stdlib/event.hpp>
// clang-format on

namespace tapeline::model_check {

/// Names the caller in the history that Relacy prints.
[[nodiscard]] inline rl::debug_info at(
    std::source_location where = std::source_location::current()) {
  return {"", where.file_name(), where.line()};
}

/// Ends the search with a failure unless `holds`.
inline void require(bool holds, const char* claim,
                    std::source_location where = std::source_location::current()) {
  if (!holds) {
    rl::ctx().fail_test(claim, rl::test_result_user_assert_failed, at(where));
  }
}

/// One turn of a spin loop. Relacy reports a loop that never ends as a livelock.
inline void spin(std::source_location where = std::source_location::current()) {
  rl::yield(1, at(where));
}

}  // namespace tapeline::model_check
