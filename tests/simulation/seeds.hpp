#pragma once

// What every seeded simulation needs.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>

namespace tapeline::simulation {

/// Draws from the engine's raw output alone, so a seed means the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t bound) { return engine_() % bound; }
  std::int64_t up_to(std::int64_t most) { return std::int64_t(below(std::size_t(most) + 1)); }
  bool one_in(std::size_t odds) { return odds != 0 && below(odds) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

/// A rule that a run broke.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// How often the runs reached each situation.
using Coverage = std::map<std::string, std::uint64_t>;

inline std::optional<std::uint64_t> from_environment(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr ? std::nullopt : std::optional(std::stoull(text));
}

inline void require_that(bool holds, const char* failure) {
  if (!holds) {
    throw Violation(failure);
  }
}

}  // namespace tapeline::simulation
