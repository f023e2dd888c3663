#include "perf/benchmarks/race.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <stdexcept>

#include <fmt/format.h>

#include <tapeline/perf/schedule.hpp>
#include <tapeline/perf/two_cores.hpp>

namespace tapeline::perf {
namespace {

using Round = std::map<std::string, double>;

struct Row {
  std::vector<Target> targets;
  std::vector<Round> rounds;
};

// Repetitions add to the same rows, so that each samples the whole run.
struct Report {
  std::map<std::string, Row> rows;
  bool failed = false;
};

Report& report() {
  static Report only;
  return only;
}

const char* regime(double crossing) {
  return crossing < distant_crossing ? "near cores" : "far cores";
}

double median_of(const std::vector<Round>& rounds, const std::string& name) {
  std::vector<double> samples;
  std::ranges::transform(rounds, std::back_inserter(samples),
                         [&](const Round& round) { return round.at(name); });
  return median(samples);
}

std::string judge(const std::string& row, const std::vector<Round>& rounds, const Target& target) {
  const std::string best = std::ranges::min(
      target.peers, {}, [&](const std::string& peer) { return median_of(rounds, peer); });
  std::vector<double> speedups;
  std::ranges::transform(rounds, std::back_inserter(speedups), [&](const Round& round) {
    return round.at(best) / round.at(target.ours);
  });
  const double speedup = median(speedups);
  // A floor cannot be beaten, so it reads better as how many times slower we may be.
  const auto times = [&](double ratio) {
    return target.speedup < 1 ? fmt::format("within {:.2f}x", 1 / ratio)
                              : fmt::format("{:.2f}x", ratio);
  };
  const std::string verdict =
      target.speedup == no_target
          ? "none"
          : times(target.speedup) + (speedup >= target.speedup ? ", met" : ", MISSED");
  return fmt::format("| {} | {} {:.1f} | {} {:.1f} | {} | {} | {} |", row, target.ours,
                     median_of(rounds, target.ours), best, median_of(rounds, best), times(speedup),
                     verdict, rounds.size());
}

}  // namespace

void Race::add(std::string name, Contender contender) {
  contenders_.emplace_back(std::move(name), std::move(contender));
}

void Race::run(benchmark::State& state, const std::string& row, const std::vector<Target>& targets,
               const std::function<void()>& new_input) {
  std::vector<Round> all;
  const auto probe = [&] {
    return cores_ == Cores::two ? row + ", " + regime(probe_cache_line()) : row;
  };
  try {
    for ([[maybe_unused]] auto iteration : state) {
      new_input();
      std::ranges::rotate(contenders_, contenders_.begin() + 1);
      const std::string before = probe();
      bool steady = true;
      Round round;
      for (const auto& [name, contender] : contenders_) {
        round[name] = contender();
        steady = steady && probe() == before;
      }
      state.SetIterationTime(round.at("tapeline") * 1e-9);
      all.push_back(round);
      if (steady) {
        report().rows[before].targets = targets;
        report().rows[before].rounds.push_back(round);
      }
    }
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
    report().failed = true;
    return;
  }
  for (const auto& [name, contender] : contenders_) {
    state.counters[name] = median_of(all, name);
  }
}

void verify(bool output_is_right) {
  if (!output_is_right) {
    throw std::runtime_error("a contender's output was wrong");
  }
}

std::size_t scale() {
  const char* const text =
      std::getenv("TAPELINE_SCALE");  // NOLINT(concurrency-mt-unsafe): none is set
  return text != nullptr ? std::max(std::stoul(text), 1UL) : 1;
}

bool print_races() {
  fmt::print("\n| Work | Tapeline, ns | Fastest peer, ns | Ratio | Target | Rounds |\n");
  fmt::print("|---|---|---|---|---|---|\n");
  for (const auto& [name, row] : report().rows) {
    for (const Target& target : row.targets) {
      fmt::print("{}\n", judge(name, row.rounds, target));
    }
  }
  return !report().failed;
}

}  // namespace tapeline::perf
