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

}  // namespace

void handle_signals() noexcept {
  set_handler(SIGPIPE, SIG_IGN);
  set_handler(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    Action inherited{};
    ::sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) {  // As under nohup.
      set_handler(signal, clean_up_and_die);
    }
  }
}

}  // namespace tapeline::cli
