// Runs one strategy on a published tape, or on whatever `tapeline merge` can read.
//
// Usage: momentum shm://NAME
//        momentum INPUT... [--OPTION=VALUE]... [-o OUTPUT]...

#include <chrono>
#include <csignal>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <tapeline/engine/job.hpp>
#include <tapeline/feeds/subscriber.hpp>

#include "momentum.hpp"

namespace {

using tapeline::Subscriber;
using Strategy = tapeline::Timed<Momentum>;

constexpr std::string_view scheme = "shm://";

tapeline::Progress& progress() {
  static tapeline::Progress only;
  return only;
}

/// Adds the two events that only a subscriber has.
struct Subscribed : Strategy {
  explicit Subscribed(const Strategy& strategy) : Strategy(strategy) {}

  using Strategy::operator();
  void operator()(const Subscriber::Missed& /*missed*/) { is_whole = false; }
  void operator()(const Subscriber::End& end) {
    is_whole = is_whole && end.clean;
    has_ended = true;
  }

  bool is_whole = true;
  bool has_ended = false;
};

bool subscribe(std::string_view name, const Strategy& strategy) {
  std::optional<Subscriber> tape;
  while (!(tape = Subscriber::open(name, Subscriber::Start::oldest))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::cerr << "subscribed to " << name << '\n';
  Subscribed handler(strategy);
  for (std::uint16_t idle = 0; !handler.has_ended;) {
    if (tape->poll(handler) == 0 && ++idle == 0) {
      tape->check_publisher();
    }
  }
  return handler.is_whole;
}

bool run_job(std::span<const std::string> arguments, Strategy& strategy) {
  tapeline::Job job;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    if (argument == "-o" && index + 1 < arguments.size()) {
      job.output(arguments[++index]);
    } else if (const std::size_t equals = argument.find('='); argument.starts_with("--")) {
      job.set(argument.substr(2, equals - 2),
              equals == std::string::npos ? "true" : argument.substr(equals + 1));
    } else {
      job.input(argument);
    }
  }
  progress().say = [](const tapeline::Diagnostic& news) { std::cerr << news.text() << '\n'; };
  if (job.inputs().any_is_live) {
    static_cast<void>(std::signal(SIGINT, [](int /*signal*/) { progress().stop = true; }));
  }
  const tapeline::Report report = job.on(strategy).run(progress());
  for (const tapeline::Diagnostic& loss : report.losses) {
    std::cerr << loss.text() << '\n';
  }
  return report.losses.empty();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    tapeline::Timers timers;
    Momentum momentum(timers, std::cout);
    Strategy strategy(momentum, timers);
    const bool is_whole = arguments.size() == 1 && arguments[0].starts_with(scheme)
                              ? subscribe(arguments[0].substr(scheme.size()), strategy)
                              : run_job(arguments, strategy);
    return is_whole ? 0 : 3;
  } catch (const std::exception& error) {
    std::cerr << "momentum: " << error.what() << '\n';
    return 1;
  }
}
