#include "engine/inputs/lots.hpp"

#include <array>
#include <filesystem>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "engine/inputs/trade_readers.hpp"
#include "feeds/io/input/symbols.hpp"
#include "feeds/text/trades/trade_details.hpp"

namespace tapeline::engine {

void read_lots(const std::string& path, feeds::RoundLots& lots) {
  const std::string name = feeds::input_name(path);
  Plan plan;
  InputSpec& spec = plan.inputs.emplace_back();
  spec.path = path;
  spec.size = feeds::size_of_file(path);
  spec.feed.feed = "table";
  spec.table.expected = {"symbol", "lot"};
  std::atomic<std::uint64_t> bytes_read{0};
  OpenInput input(plan, 0, bytes_read);
  if (!spec.size) {
    throw feeds::FeedError(
        name,
        "the lots may be read more than once, so they cannot be a pipe. Save them to a file.");
  }
  if (input.read_head() != feeds::Flow::data || !input.table()->has_head()) {
    throw feeds::FeedError(name,
                           "it is empty. Give <<lots>> a table with the columns symbol and lot.");
  }
  feeds::TextTable& table = *input.table();
  const std::size_t symbols = table.head().header.find("symbol", "<<lots>>");
  const std::size_t sizes = table.head().header.find("lot", "<<lots>>");
  std::map<std::string, std::uint64_t> given;
  do {
    for (; table.find_row(); table.take_row()) {
      const auto refuse = [&](const std::string& why) {
        return feeds::line_error(name, table.cursor().line(), why);
      };
      const std::string symbol(table.text_of(symbols));
      const std::uint64_t lot = feeds::parse_count(table.text_of(sizes)).value_or(0);
      if (lot == 0 || lot > std::numeric_limits<std::uint32_t>::max()) {
        throw refuse(fmt::format("{} is not a round lot. Give a whole number above 0.",
                                 feeds::excerpt(table.text_of(sizes))));
      }
      if (given.try_emplace(symbol, lot).first->second != lot) {
        throw refuse(
            fmt::format("an earlier line gives {} another lot. Keep one.", feeds::excerpt(symbol)));
      }
      lots.give(symbol, static_cast<std::uint32_t>(lot));
      lots.give(feeds::nasdaq_spelling(symbol), static_cast<std::uint32_t>(lot));
    }
  } while (table.cursor().read_more() == feeds::Flow::data);
  if (const std::vector<Diagnostic> losses = input.losses(); !losses.empty()) {
    throw feeds::FeedError(losses.front());
  }
}

namespace {

// A directory comes before the day's orders, so the reading ends with the first quotes that teach
// nothing.
void read_directory(const Plan& plan, const Port& port, feeds::RoundLots& lots) {
  std::atomic<std::uint64_t> bytes_read{0};
  const PortCopy copy(plan, port, bytes_read);
  NameTable names;
  const feeds::TradeSchema schema{.names = &names, .kinds = {.quotes = true}, .lots = &lots};
  const auto reader = open_trades(plan, copy.inputs(), schema);
  std::array<Trade, 256> records;
  for (std::uint64_t known = lots.count();
       reader->read(records).flow == feeds::Flow::data && lots.count() > known;) {
    known = lots.count();
  }
}

}  // namespace

void find_round_lots(const Plan& plan, Inputs& inputs, feeds::RoundLots& lots) {
  if (plan.has_direct_feeds()) {
    lots.reserve();
  }
  if (plan.job.lots) {
    read_lots(std::filesystem::path(plan.job.folder) / *plan.job.lots, lots);
  }
  // How far threads read ahead must not decide what is learnt.
  Plan alone = plan;
  alone.workers = nullptr;
  for (const Port& port : plan.ports) {
    const feeds::FileFormat* const file = inputs[port.front()].format().file;
    if (plan.can_read_twice(port) && inputs[port.front()].table() == nullptr &&
        (file == nullptr || file->feed != "tape")) {
      read_directory(alone, port, lots);
    }
  }
  if (!plan.has_pipes()) {
    lots.settle();
  }
}

}  // namespace tapeline::engine
