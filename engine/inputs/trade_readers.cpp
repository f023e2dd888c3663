#include "engine/inputs/trade_readers.hpp"

#include <array>

#include "feeds/text/taq/taq_reader.hpp"
#include "feeds/text/trades/quote_reader.hpp"
#include "feeds/text/trades/trade_reader.hpp"
#include "feeds/wire/live/udp_feed.hpp"

namespace tapeline::engine {
namespace {

std::unique_ptr<feeds::TableReader<Trade>> open_table(const Plan& plan, OpenInput& input,
                                                      const feeds::TradeSchema& schema) {
  const std::uint32_t number = input.about().number;
  if (!input.is_taq()) {
    if (feeds::holds_quotes(*input.table(), schema.kinds)) {
      return feeds::open_quote_table(*input.table(), number, schema);
    }
    return std::make_unique<feeds::TradeReader>(*input.table(), number, schema);
  }
  feeds::TaqSetup setup{&input.about(), input.table(), &schema};
  if (plan.can_read_twice({number})) {
    setup.reopen = [&input] { return input.reopen_text(); };
  }
  return feeds::open_taq(std::move(setup));
}

}  // namespace

std::unique_ptr<feeds::InputReader<Trade>> open_trades(const Plan& plan, PortInputs inputs,
                                                       const feeds::TradeSchema& schema) {
  OpenInput& first = *inputs.front();
  if (first.is_capture()) {
    return open_captures(plan, inputs, schema);
  }
  if (const feeds::FileFormat* const file = first.format().file) {
    return file->open({&first.about(), &first.bytes(), &schema});
  }
  std::unique_ptr<feeds::TableReader<Trade>> reader = open_table(plan, first, schema);
  reader->start();
  return reader;
}

std::vector<feeds::Capture> captures_of(PortInputs inputs) {
  std::vector<feeds::Capture> captures;
  captures.reserve(inputs.size());
  for (OpenInput* const input : inputs) {
    captures.push_back({&input->about(), &input->bytes()});
  }
  return captures;
}

std::unique_ptr<feeds::CaptureFeed> open_captures(const Plan& plan, PortInputs inputs,
                                                  const feeds::TradeSchema& schema) {
  using Waits = feeds::CaptureFeed::Waits;
  return std::make_unique<feeds::CaptureFeed>(
      captures_of(inputs), schema,
      feeds::CaptureFeed::Options{
          .gap_wait = plan.job.gap_wait,
          .waits = plan.job.max_hold || plan.keeps_time ? Waits::as_live : Waits::as_files,
          .workers = plan.workers});
}

std::optional<std::int64_t> first_trade_time(const Plan& plan, const Port& port) {
  if (!plan.can_read_twice(port)) {
    return plan.inputs[port.front()].is_live() ? std::optional(feeds::utc_now()) : std::nullopt;
  }
  std::atomic<std::uint64_t> bytes_read{0};
  const PortCopy copy(plan, port, bytes_read);
  NameTable names;
  const bool has_quotes = !plan.job.all_kinds().are_trades_alone();
  const feeds::TradeSchema schema{.names = &names,
                                  .kinds = {true, has_quotes, has_quotes, has_quotes}};
  std::array<Trade, 1> first;
  const bool found = open_trades(plan, copy.inputs(), schema)->read(first).size > 0;
  return found ? std::optional(first.front().ts_event) : std::nullopt;
}

}  // namespace tapeline::engine
