// Merges two feeds with the library alone, and prints each tick's time and port.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>

#include <tapeline/core/merger.hpp>

namespace {

using namespace std::chrono_literals;

struct Tick {
  std::int64_t time;
  std::int64_t price;
};

bool merge() {
  tapeline::Merger<Tick, &Tick::time> merger({.ports = 2, .capacity = 4096, .max_hold = 50us});
  auto nyse = merger.port(0);
  auto psx = merger.port(1);

  const bool taken = nyse.try_push(Tick{1, 100}) && nyse.try_push(Tick{3, 101}) &&
                     nyse.advance(5) && psx.try_push(Tick{2, 99}) && psx.try_push(Tick{4, 102});
  nyse.close();
  psx.close();

  std::size_t emitted = 0;
  while (!merger.done()) {
    emitted += merger.poll(0ns, [](const Tick& tick, tapeline::Origin from) {
      std::cout << tick.time << " port " << from.port << (from.late ? " late" : "") << '\n';
    });
  }
  return taken && emitted == 4;
}

}  // namespace

int main() try { return merge() ? 0 : 1; } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
