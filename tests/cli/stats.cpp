#include "cli/stats.hpp"

#include <nlohmann/json.hpp>

namespace tapeline::testing {

Stats parse_stats(const std::string& json) {
  const nlohmann::json flat = nlohmann::json::parse(json).flatten();
  Stats stats;
  for (const auto& [path, value] : flat.items()) {
    stats[path] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return stats;
}

}  // namespace tapeline::testing
