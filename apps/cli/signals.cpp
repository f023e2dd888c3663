#include "signals.hpp"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <initializer_list>

#include <tapeline/feeds/report_file.hpp>
#include <tapeline/pinning/options.hpp>

namespace tapeline::cli {
namespace {

using Action = struct sigaction;

void set_handler(int signal, void (*handler)(int)) noexcept {
  Action action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

std::atomic<Progress*> running{nullptr};
std::atomic<std::int64_t> first_asked{0};

// `timeout` signals the command and then its group, so only a later signal means "at once".
bool starts_or_awaits_a_drain(int signal) noexcept {
  Progress* const run = running.load();
  if (run == nullptr || !run->drains ||
      (signal != SIGINT && signal != SIGTERM && signal != SIGHUP)) {
    return false;
  }
  constexpr std::int64_t echo = 500'000'000;
  const std::int64_t now = steady_now().count();
  std::int64_t first = 0;
  run->stop = true;
  return first_asked.compare_exchange_strong(first, now) || now - first < echo || signal == SIGHUP;
}

bool rotates(int signal) noexcept {
  Progress* const run = running.load();
  if (run == nullptr || !run->drains || signal != SIGUSR1) {
    return false;
  }
  ++run->rotations;
  return true;
}

// Half a merge of files is worth nothing. Dying of the signal itself lets a shell stop the script
// around the command.
void clean_up_and_die(int signal) {
  if (rotates(signal) || starts_or_awaits_a_drain(signal)) {
    return;
  }
  const int interrupted = errno;
  feeds::remove_temporary_files();
  set_handler(signal, SIG_DFL);
  static_cast<void>(std::raise(signal));
  errno = interrupted;
}

// A signal that is ignored, as under nohup, or that a profiler or sanitizer handles, is left alone.
void clean_up_on(int signal) noexcept {
  Action inherited{};
  ::sigaction(signal, nullptr, &inherited);
  if (inherited.sa_handler == SIG_DFL) {
    set_handler(signal, clean_up_and_die);
  }
}

void drain_if_live(int /*signal*/) {
  if (Progress* const run = running.load(); run != nullptr && run->drains) {
    run->stop = true;
  }
}

void drains_if_asked(int signal) noexcept {
  Action inherited{};
  ::sigaction(signal, nullptr, &inherited);
  if (inherited.sa_handler == SIG_IGN) {
    set_handler(signal, drain_if_live);
  }
}

}  // namespace

DrainOnSignal::DrainOnSignal(Progress& progress) noexcept {
  running = &progress;
  // A shell starts a background command with it ignored, and kill -INT is still meant.
  drains_if_asked(SIGINT);
}
DrainOnSignal::~DrainOnSignal() { running = nullptr; }

void handle_signals() noexcept {
  set_handler(SIGPIPE, SIG_IGN);
  set_handler(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGHUP,  SIGINT,    SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                           SIGFPE,  SIGUSR1,   SIGSEGV, SIGUSR2, SIGALRM, SIGTERM, SIGSTKFLT,
                           SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,  SIGSYS}) {
    clean_up_on(signal);
  }
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) {
    clean_up_on(signal);
  }
}

}  // namespace tapeline::cli
