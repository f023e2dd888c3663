#pragma once

// What the kernel says of a host's tuning. Nothing here writes.

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/pinning/machine.hpp>

namespace tapeline {

struct HostCheck {
  enum class Verdict : std::uint8_t { ok, change, unknown };

  std::string name;
  Verdict verdict = Verdict::ok;
  std::string found{};
  std::string advice{};  ///< What to change, if anything.
};

/// Those of `allowed` that a live run would take: the isolated ones, or else any.
[[nodiscard]] std::vector<unsigned> likely_cpus(const Machine& allowed);

/// For a run on `cpus`. `root` is where /proc and /sys are.
[[nodiscard]] std::vector<HostCheck> check_host(const Machine& allowed,
                                                const std::vector<unsigned>& cpus,
                                                const std::filesystem::path& root = "/");

/// Its processor, kernel and memory, by name. It leaves out the host's own name.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> describe_host(
    const std::filesystem::path& root = "/");

}  // namespace tapeline
