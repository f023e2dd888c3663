#pragma once

#include <array>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include <unistd.h>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/common_interface_defs.h>
#endif

namespace tapeline::test {

/// While one lives, a crash, a sanitizer's report or a hang of two minutes prints its text.
class LastWords {
 public:
  explicit LastWords(std::string_view text) {
    length = text.copy(words.data(), words.size());
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM}) {
      static_cast<void>(std::signal(signal, die));
    }
#if defined(__SANITIZE_ADDRESS__)
    __sanitizer_set_death_callback(say);
#endif
    alarm(120);
  }
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords() {
    alarm(0);
    length = 0;
  }

 private:
  static void say() {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, words.data(), length);
  }
  static void die(int signal) {
    say();
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
  }

  static inline std::array<char, 256> words{};
  static inline std::size_t length = 0;
};

}  // namespace tapeline::test
