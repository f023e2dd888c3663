// Usage: count_trades INPUT...
// Takes the merged trades of the inputs through a handler, as a user's program would, and prints
// how many there were.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <span>

#include <tapeline/engine/job.hpp>

int main(int count, char** words) try {
  tapeline::Job job;
  for (const char* const input : std::span(words, static_cast<std::size_t>(count)).subspan(1)) {
    job.input(input);
  }
  std::uint64_t trades = 0;
  const auto handler = [&trades](const tapeline::Trade& /*trade*/) { ++trades; };
  job.set("as", "trades").on(handler).run();
  std::cout << trades << '\n';
} catch (const std::exception& error) {
  std::cerr << "count_trades: " << error.what() << '\n';
  return 1;
}
