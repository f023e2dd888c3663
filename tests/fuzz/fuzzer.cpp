// libFuzzer's entry, for the parser that TAPELINE_PARSER names. tests/fuzz/run drives it.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "fuzz/parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using tapeline::fuzz::Parser;
  static const Parser parser = [] {
    const char* const name = std::getenv("TAPELINE_PARSER");
    const auto& all = tapeline::fuzz::parsers();
    const auto found = std::ranges::find(all, name != nullptr ? name : "", &Parser::name);
    return all.at(static_cast<std::size_t>(found - all.begin()));
  }();
  static_cast<void>(parser({reinterpret_cast<const char*>(data), size}));
  return 0;
}
