#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string>

#include <gtest/gtest.h>

#include <tapeline/core/grouped_merger.hpp>
#include <tapeline/core/merger.hpp>

namespace tapeline::test {

using namespace std::chrono_literals;

struct Tick {
  std::int64_t time = 0;
  char symbol = 0;
  std::int64_t received = 0;
};

using TickMerger = Merger<Tick, &Tick::time>;
using TimedMerger = Merger<Tick, &Tick::time, &Tick::received>;
using SymbolMerger = GroupedMerger<Tick, &Tick::time, &Tick::symbol>;
using TimedSymbolMerger = GroupedMerger<Tick, &Tick::time, &Tick::symbol, &Tick::received>;

inline void push(auto& merger, std::size_t port, std::initializer_list<Tick> ticks) {
  for (const Tick& tick : ticks) {
    ASSERT_TRUE(merger.port(port).try_push(tick));
  }
}

inline void close_all(auto& merger) {
  for (std::size_t port = 0; port < merger.ports(); ++port) {
    merger.port(port).close();
  }
}

/// Writes "A1", with "(late)" or "(bad_time)" after it, and a space between records.
inline void append(std::string& text, const Tick& tick, Origin origin) {
  text += text.empty() ? "" : " ";
  if (tick.symbol != 0) {
    text += tick.symbol;
  }
  text += std::to_string(tick.time);
  text += origin.late ? "(late)" : "";
  text += origin.bad_time ? "(bad_time)" : "";
}

/// What one poll releases.
inline std::string poll(auto& merger, std::chrono::nanoseconds now = {},
                        std::size_t limit = unlimited) {
  std::string text;
  merger.poll(now, [&](const Tick& tick, Origin origin) { append(text, tick, origin); }, limit);
  return text;
}

}  // namespace tapeline::test
