// Usage: watched_handler FIRST LAST INPUT...
// Runs a job that publishes its inputs, and prints what the feeds' thread did between those two
// trades that it must not: allocations, locks and, on AF_XDP, system calls.

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <iostream>
#include <mutex>
#include <span>
#include <string>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <tapeline/engine/job.hpp>

// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-identifier-naming,
// *-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
}

namespace {

thread_local bool is_watched = false;
std::atomic<int> allocations{0};
std::atomic<int> locks{0};
std::atomic<int> looks_at_sockets{0};
std::atomic<int> other_system_calls{0};
volatile char system_calls = SYSCALL_DISPATCH_FILTER_ALLOW;

}  // namespace

extern "C" void* malloc(std::size_t size) {
  allocations += is_watched ? 1 : 0;
  return __libc_malloc(size);
}

extern "C" void* aligned_alloc(std::size_t alignment, std::size_t size) {
  allocations += is_watched ? 1 : 0;
  return __libc_memalign(alignment, size);
}

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) {
  // NOLINTNEXTLINE(*-reinterpret-cast): how dlsym gives a function
  static auto* const lock =
      reinterpret_cast<int (*)(pthread_mutex_t*)>(::dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  locks += is_watched ? 1 : 0;
  return lock(mutex);
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, readability-identifier-naming,
// *-inconsistent-declaration-parameter-name)

namespace {

/// Counts the call in place of making it. The kernel's sockets are said to have nothing.
void count_system_call(int /*signal*/, siginfo_t* info, void* context) {
  const bool is_look = info->si_syscall == SYS_epoll_wait;
  ++(is_look ? looks_at_sockets : other_system_calls);
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RAX] = is_look ? 0 : -ENOSYS;
}

void trap_system_calls() {
  struct sigaction action{};
  action.sa_sigaction = count_system_call;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGSYS, &action, nullptr);
  ::sigaction(SIGSYS, nullptr, &action);
  // Only the return from that handler is let through.
  if (::prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, action.sa_restorer, 16,
              &system_calls) != 0) {
    throw std::runtime_error("system calls cannot be trapped here");
  }
  system_calls = SYSCALL_DISPATCH_FILTER_BLOCK;
}

int run(std::span<char*> arguments) {
  const int first = std::stoi(arguments[1]);
  const int last = std::stoi(arguments[2]);
  tapeline::Job job;
  bool is_xdp = false;
  for (const std::string input : arguments.subspan(3)) {
    job.input(input);
    is_xdp = is_xdp || input.find("receiver=xdp") != std::string::npos;
  }
  job.output("shm://watched_" + std::to_string(::getpid())).output("null:");
  job.output("null:,format=pcap");
  job.set("max-hold", "auto").set("gap-wait", "20s").set("max-ahead", "off");

  tapeline::Progress progress;
  progress.say = [](const tapeline::Diagnostic& news) { std::cerr << news.text() + '\n'; };
  int trades = 0;
  std::chrono::nanoseconds watched_for{};
  auto watch = [&](const tapeline::Trade& /*trade*/) {
    if (++trades == first) {
      watched_for = -tapeline::steady_now();
      if (is_xdp) {
        trap_system_calls();
      }
      is_watched = true;
      // It shows that each can be seen.
      const std::string long_text(100, ' ');
      static std::mutex mutex;
      const std::scoped_lock lock(mutex);
      ::syscall(SYS_getppid, long_text.data());
    } else if (trades == last) {
      is_watched = false;
      system_calls = SYSCALL_DISPATCH_FILTER_ALLOW;
      watched_for += tapeline::steady_now();
      progress.stop = true;
    }
  };
  job.on(watch).run(progress);
  std::cout << allocations << ' ' << locks << ' ' << other_system_calls << ' ' << looks_at_sockets
            << ' ' << watched_for / std::chrono::milliseconds(1) << '\n';
  return 0;
}

}  // namespace

int main(int count, char** arguments) try {
  return run({arguments, static_cast<std::size_t>(count)});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
