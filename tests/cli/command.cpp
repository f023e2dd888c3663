#include "cli/command.hpp"

#include <array>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tapeline::testing {

std::string Command::output_of(const std::string& script) {
  const Outcome outcome = run(script);
  EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome.err;
  return outcome.out;
}

void Command::start(const std::string& script) {
  streams_.write("out", "");
  const std::string whole = "PATH='" TAPELINE_BINARY_DIR "':$PATH; cd '" + path() + "'; exec >'" +
                            streams_.path("out") + "' 2>'" + streams_.path("err") +
                            "'; export XDG_RUNTIME_DIR='" + streams_.path() + "'\n" + script;
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe2(ends.data(), O_CLOEXEC), 0);
  child_ = ::fork();
  if (child_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(ends[0], STDIN_FILENO);
    // A test runner in the background has these ignored, which the command would respect.
    static_cast<void>(std::signal(SIGINT, SIG_DFL));
    static_cast<void>(std::signal(SIGQUIT, SIG_DFL));
    static_cast<void>(std::signal(SIGHUP, SIG_DFL));
    ::execlp("bash", "bash", "-o", "pipefail", "-c", whole.c_str(), nullptr);
    ::_exit(127);
  }
  ::close(ends[0]);
  input_ = ends[1];
  ASSERT_GT(child_, 0);
}

void Command::send(std::string_view text) const {
  ASSERT_EQ(::write(input_, text.data(), text.size()), std::ssize(text));
}

std::size_t Command::unnamed_files() const {
  namespace fs = std::filesystem;
  std::size_t count = 0;
  std::error_code gone;
  for (fs::directory_iterator entry("/proc/" + std::to_string(child_) + "/fd", gone);
       entry != fs::directory_iterator(); entry.increment(gone)) {
    count += fs::read_symlink(*entry, gone).native().ends_with(" (deleted)") ? 1U : 0U;
  }
  return count;
}

void Command::signal(int number) const {
  ASSERT_GT(child_, 0);
  ASSERT_EQ(::kill(child_, number), 0);
}

Outcome Command::finish() {
  ::close(std::exchange(input_, -1));
  int status = 0;
  ::waitpid(std::exchange(child_, -1), &status, 0);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), streams_.read("out"),
          streams_.read("err")};
}

void Command::TearDown() {
  if (child_ > 0) {
    signal(SIGKILL);
    finish();
  }
}

bool eventually(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  const auto limit = std::chrono::steady_clock::now() + 60s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > limit) {
      return false;
    }
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

std::string keys_from(long first, long count, long step) {
  std::string text = "time\n";
  for (long row = 0; row < count; ++row) {
    text += std::to_string(first + (row * step)) + '\n';
  }
  return text;
}

std::vector<unsigned> allowed_cpus() {
  cpu_set_t allowed{};
  ::sched_getaffinity(0, sizeof(allowed), &allowed);
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

}  // namespace tapeline::testing
