#include "top_command.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include <tapeline/engine/json.hpp>
#include <tapeline/engine/quantities.hpp>
#include <tapeline/engine/watch.hpp>
#include <tapeline/perf/text.hpp>

#include "messages.hpp"

namespace tapeline::cli {
namespace {

using engine::Snapshot;
using std::chrono::nanoseconds;

/// One input or operator, now and an interval ago.
class Subject {
 public:
  Subject(const Snapshot& now, const Snapshot& before, const std::string& kind,
          const std::string& name)
      : seconds_(std::chrono::duration<double>(now.uptime - before.uptime).count()) {
    for (const auto& [snapshot, counts] : {std::pair(&now, &now_), std::pair(&before, &before_)}) {
      for (const engine::Sample& sample : snapshot->samples) {
        if (sample.kind == kind && sample.subject == name) {
          (*counts)[sample.name] = sample.value;
        }
      }
    }
  }

  [[nodiscard]] std::string count(const char* name) const {
    return now_.contains(name) ? std::to_string(now_.at(name)) : "";
  }
  [[nodiscard]] std::string rate(const char* name) const {
    return now_.contains(name) && seconds_ > 0
               ? fmt::format("{:.0f}", static_cast<double>(rise(name)) / seconds_)
               : "";
  }
  [[nodiscard]] std::string either(const char* name, const char* yes, const char* no) const {
    if (!now_.contains(name)) {
      return "";
    }
    return now_.at(name) != 0 ? yes : no;
  }
  [[nodiscard]] std::string mean_hold() const {
    return rise("held_ns") > 0 && rise("out") > 0
               ? engine::show_duration(nanoseconds(rise("held_ns") / rise("out")))
               : "";
  }
  [[nodiscard]] std::string time(const char* name) const {
    const std::int64_t value = now_.contains(name) ? now_.at(name) : 0;
    return value == 0
               ? ""
               : (value < 0 ? "-" : "") + engine::show_duration(nanoseconds(std::abs(value)));
  }

 private:
  // A replay's counters start again with each loop.
  [[nodiscard]] std::int64_t rise(const char* name) const {
    const std::int64_t value = now_.contains(name) ? now_.at(name) : 0;
    return before_.contains(name) && before_.at(name) <= value ? value - before_.at(name) : value;
  }

  double seconds_;
  std::map<std::string, std::int64_t> now_;
  std::map<std::string, std::int64_t> before_;
};

std::string screen_of(const Snapshot& now, const Snapshot& before) {
  perf::TextRows inputs{{"input", "state", "trades/s", "packets/s A", "B", "gaps", "missing",
                         "recovered", "kernel drops", "late", "in ring", "merge waits",
                         "learned hold"}};
  perf::TextRows operators{{"operator", "in/s", "out/s", "out", "filtered", "rejected", "dropped",
                            "late", "bad time", "waiting", "mean hold", "longest"}};
  perf::TextRows threads{{"thread", "CPU"}};
  for (const engine::Sample& sample : now.samples) {
    if (sample.kind == "thread") {
      threads.push_back({sample.subject, sample.value < 0 ? "any" : std::to_string(sample.value)});
    } else if (sample.name == "in") {
      const Subject one(now, before, sample.kind, sample.subject);
      if (sample.kind == "input") {
        inputs.push_back({sample.subject, one.either("up", "up", "DOWN"), one.rate("out"),
                          one.rate("packets_a"), one.rate("packets_b"), one.count("gaps"),
                          one.count("missing"), one.count("recovered"), one.count("kernel_drops"),
                          one.count("late"), one.count("queued"),
                          one.either("waited_on", "on this", ""), one.time("learned_hold_ns")});
      } else {
        operators.push_back({sample.subject, one.rate("in"), one.rate("out"), one.count("out"),
                             one.count("filtered"), one.count("rejected"), one.count("dropped"),
                             one.count("late"), one.count("bad_time"), one.count("queued"),
                             one.mean_hold(), one.time("longest_held_ns")});
      }
    }
  }
  return fmt::format("{}: process {}, up {}\n\n{}{}\n{}\n", now.job, now.process,
                     engine::show_duration(now.uptime),
                     inputs.size() > 1 ? perf::in_columns(inputs) + '\n' : "",
                     perf::in_columns(operators), perf::in_columns(threads));
}

std::vector<Snapshot> look(const TopCommand& command) {
  std::vector<Snapshot> snapshots;
  for (const std::string& name :
       command.name ? std::vector{*command.name} : engine::watchable_jobs()) {
    if (std::optional<Snapshot> snapshot = engine::read_snapshot(name)) {
      snapshots.push_back(std::move(*snapshot));
    }
  }
  return snapshots;
}

}  // namespace

ExitCode run(const TopCommand& command) {
  std::vector<Snapshot> before = look(command);
  if (before.empty()) {
    throw std::runtime_error(
        fmt::format("no run of yours{} can be watched. Live runs and replays can, and any other "
                    "that is given --name.",
                    command.name ? fmt::format(" named '{}'", *command.name) : ""));
  }
  if (command.json) {
    print(engine::to_json(before));
    return ExitCode::done;
  }
  const bool redraws = !command.once && ::isatty(STDOUT_FILENO) != 0;
  do {
    std::this_thread::sleep_for(
        std::max<nanoseconds>(command.interval, std::chrono::milliseconds(100)));
    const std::vector<Snapshot> now = look(command);
    std::string screen = redraws && !now.empty() ? "\x1b[H\x1b[2J" : "";
    for (const Snapshot& snapshot : now) {
      const auto earlier = std::ranges::find(before, snapshot.process, &Snapshot::process);
      screen += screen_of(snapshot, earlier != before.end() ? *earlier : Snapshot());
    }
    print(screen);
    before = now;
  } while (redraws && !before.empty());
  if (before.empty()) {
    say("the run has ended.");
  }
  return ExitCode::done;
}

}  // namespace tapeline::cli
