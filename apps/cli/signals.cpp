#include "signals.hpp"

#include <csignal>
#include <initializer_list>

#include <tapeline/feeds/detail/sinks/temporary_file.hpp>

namespace tapeline::cli {
namespace {

using Action = struct sigaction;

void set_handler(int signal, void (*handler)(int)) noexcept {
  Action action{};
  action.sa_handler = handler;
  ::sigaction(signal, &action, nullptr);
}

// Half a merge of files is worth nothing, so there is nothing to drain. Dying of the signal itself
// lets a shell stop the script around the command.
void clean_up_and_die(int signal) {
  feeds::remove_temporary_files();
  set_handler(signal, SIG_DFL);
  static_cast<void>(std::raise(signal));
}

// A signal that is ignored, as under nohup, or that a profiler or sanitizer handles, is left alone.
void clean_up_on(int signal) noexcept {
  Action inherited{};
  ::sigaction(signal, nullptr, &inherited);
  if (inherited.sa_handler == SIG_DFL) {
    set_handler(signal, clean_up_and_die);
  }
}

}  // namespace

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
