#pragma once

#include <cstdlib>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

#include "feeds/scratch_directory.hpp"

namespace tapeline::testing {

/// What a shell command prints when the file `in` holds `input`. Throws if the command fails.
inline std::string output_of(const std::string& command, std::string_view input) {
  const ScratchDirectory directory;
  directory.write("in", input);
  const std::string script = "cd '" + directory.path() + "' && (" + command + ") <in >out";
  // NOLINTNEXTLINE(cert-env33-c, concurrency-mt-unsafe): the tests' own commands, on one thread
  if (std::system(script.c_str()) != 0) {
    throw std::runtime_error("failed: " + command);
  }
  return directory.read("out");
}

/// About 20 bytes a line, which compress about as well as trades do.
inline std::string trade_lines(int count) {
  std::minstd_rand random(1);
  std::string text;
  for (int line = 0; line < count; ++line) {
    text += std::to_string(line * 79) + ",IBM," + std::to_string(random() % 1'000'000) + '\n';
  }
  return text;
}

}  // namespace tapeline::testing
