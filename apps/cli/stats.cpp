#include "stats.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <tapeline/core/simd.hpp>

namespace tapeline::cli {

std::string stats_json(const job::MergeSummary& summary) {
  using Json = nlohmann::ordered_json;
  Json ports = Json::array();
  for (const job::MergeSummary::Port& port : summary.ports) {
    ports.push_back({{"name", port.name},
                     {"in", port.in},
                     {"late", port.late},
                     {"sorted_whole", port.sorted_whole}});
  }
  Json threads = Json::array();
  for (const ThreadReport& thread : summary.threads) {
    threads.push_back({{"name", thread.name},
                       {"cpu", thread.cpu ? Json(*thread.cpu) : Json(nullptr)},
                       {"operators", thread.operators}});
  }
  const Json stats = {
      {"in", summary.ledger.in},
      {"out", summary.ledger.out},
      {"filtered", summary.ledger.filtered},
      {"rejected", summary.ledger.rejected},
      {"dropped", summary.ledger.dropped},
      {"late", summary.late},
      {"forced", summary.forced},
      {"duplicates", summary.duplicates},
      {"missing", summary.missing},
      // As text, because many readers of JSON keep only 53 bits of a number.
      {"digest", fmt::format("{:016x}", summary.digest)},
      {"spilled_bytes", summary.spilled_bytes},
      {"simd", simd_target()},
      {"ports", ports},
      {"threads", threads},
      {"losses", summary.losses},
  };
  // A file's name need not be UTF-8.
  return stats.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tapeline::cli
