#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

namespace tapeline::perf {

/// A bar for the median, over the rounds, of the fastest of `peers` divided by Tapeline.
struct Target {
  std::vector<std::string> peers;
  double speedup;
  std::string ours = "tapeline";
};

/// The speedup of a comparison that is only reported.
inline constexpr double no_target = 1e9;

/// Measures contenders side by side. Each round runs them all on the same fresh input, starting
/// with a different one, so that a change in the machine's mood cannot favour any.
class Race {
 public:
  /// Returns nanoseconds for each record. It throws if its output is wrong.
  using Contender = std::function<double()>;

  /// Between two cores, rounds are sorted by how long a cache line took to cross just before and
  /// just after; on a virtual machine that flips between two regimes.
  enum class Cores : std::uint8_t { one, two };

  explicit Race(Cores cores) : cores_(cores) {}

  /// The one named "tapeline" is compared with the others.
  void add(std::string name, Contender contender);

  /// Runs a round for each iteration of `state`, and adds the results to the report.
  void run(benchmark::State& state, const std::string& row, const std::vector<Target>& targets,
           const std::function<void()>& new_input);

 private:
  Cores cores_;
  std::vector<std::pair<std::string, Contender>> contenders_;
};

/// Throws unless a contender's output was right.
void verify(bool output_is_right);

/// How many times the usual input each round has: TAPELINE_SCALE, or 1.
[[nodiscard]] std::size_t scale();

/// Prints every race so far as a Markdown table. Returns false if one failed to run.
bool print_races();

}  // namespace tapeline::perf
