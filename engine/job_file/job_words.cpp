#include "engine/job_file/job_words.hpp"

#include <array>
#include <string_view>
#include <utility>

namespace tapeline::job {

std::string in_job_words(std::string message) {
  // A phrase comes before any that it holds.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 18> phrases{{
      {"pass --late pass, --late reject or --sort", R"(set late = "pass" or "reject")"},
      {"pass --late pass or --late reject", R"(set late = "pass" or "reject")"},
      {"Pass --as trades", R"(Set as = "trades")"},
      {"--as trades", R"(as = "trades")"},
      {"--as rows", R"(as = "rows")"},
      {"--rejects FILE", "a sink that reads SOURCE.errors"},
      {"--rejects", "a sink that reads SOURCE.errors"},
      {"--key-type", "key_type"},
      {"--key", "key"},
      {"--group-by", "group_by"},
      {"--groups", "groups"},
      {"--buffer", "buffer"},
      {"--reorder", "reorder"},
      {"--max-hold", "max_hold"},
      {"--max-ahead", "max_ahead"},
      {"--gap-wait", "gap_wait"},
      {"--source-column", "source_column"},
      {"pass --tz", "write its offset"},
  }};
  for (const auto& [flag, key] : phrases) {
    for (std::size_t at = message.find(flag); at != std::string::npos;
         at = message.find(flag, at + key.size())) {
      message.replace(at, flag.size(), key);
    }
  }
  return message;
}

}  // namespace tapeline::job
