#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pinning/src/topology.hpp"

namespace tapeline::detail {

/// /proc and /sys under a root. Any file may be missing or unreadable.
class KernelFiles {
 public:
  explicit KernelFiles(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] std::vector<std::string> lines(const std::filesystem::path& path) const {
    std::vector<std::string> all;
    std::ifstream file(root_ / path);
    for (std::string line; std::getline(file, line);) {
      all.push_back(line);
    }
    return all;
  }
  /// The first line, or nothing.
  [[nodiscard]] std::string text(const std::filesystem::path& path) const {
    const std::vector<std::string> all = lines(path);
    return all.empty() ? "" : all.front();
  }
  [[nodiscard]] std::optional<double> number(const std::filesystem::path& path) const {
    double value = 0;
    return std::istringstream(text(path)) >> value ? std::optional(value) : std::nullopt;
  }
  [[nodiscard]] std::vector<unsigned> cpus(const std::filesystem::path& path) const {
    return parse_cpu_list(text(path));
  }
  /// What follows the colon in the first line that begins with `name`.
  [[nodiscard]] std::string field(const std::filesystem::path& path, std::string_view name) const {
    for (const std::string& line : lines(path)) {
      const std::size_t value = line.find_first_not_of(" \t", line.find(':') + 1);
      if (line.starts_with(name) && value != std::string::npos) {
        return line.substr(value);
      }
    }
    return {};
  }
  [[nodiscard]] std::vector<std::string> folders(const std::filesystem::path& path) const {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(root_ / path, ignored)) {
      if (entry.is_directory(ignored)) {
        names.push_back(entry.path().filename());
      }
    }
    return names;
  }

 private:
  std::filesystem::path root_;
};

}  // namespace tapeline::detail
