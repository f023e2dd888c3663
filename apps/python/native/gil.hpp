#pragma once

// Once Python is exiting, it ends any other thread that asks for the GIL by unwinding its stack,
// which C++ answers with an abort.

#include <atomic>
#include <chrono>
#include <thread>

#include <cxxabi.h>
#include <pybind11/pybind11.h>

namespace tapeline::python {

/// Lets other threads run while it lives. A daemon thread that outlasts Python waits here for ever.
class WithoutGil {
 public:
  WithoutGil() noexcept : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (const abi::__forced_unwind&) {
      for (;;) {
        std::this_thread::sleep_for(std::chrono::hours(1));
      }
    }
  }

 private:
  PyThreadState* state_;
};

/// Calls into Python from another library's threads, which that library will want to join.
class Visits {
 public:
  /// Runs `work` with the GIL. False if it is too late for that.
  // NOLINTNEXTLINE(bugprone-exception-escape): its callers are C, which nothing may unwind
  static bool make(const auto& work) noexcept {
    ++under_way;
    const bool is_in_time = !have_ended;
    if (is_in_time) {
      const pybind11::gil_scoped_acquire gil;
      work();
    }
    --under_way;
    return is_in_time;
  }

  /// Python is about to exit.
  static void end() {
    have_ended = true;
    const WithoutGil released;
    for (int waits = 0; under_way > 0 && waits < 1000; ++waits) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

 private:
  static inline std::atomic<int> under_way{0};
  static inline std::atomic<bool> have_ended{false};
};

}  // namespace tapeline::python
