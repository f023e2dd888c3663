// CTA's Consolidated Tape System, for securities that Nasdaq does not list.

#include <array>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/venues/sip/cta_block.hpp"
#include "feeds/venues/sip/cutter.hpp"
#include "feeds/venues/sip/reporter.hpp"
#include "feeds/venues/sip/venue.hpp"

namespace tapeline::feeds {
namespace sip::cts {
namespace {

using enum Action;
using enum Volume;

constexpr Terms usual{.id = 18, .price = 42, .volume = 50, .conditions = 38};
constexpr Terms brief{.id = 18, .price = 33, .volume = 35, .conditions = 31};

// Each type for fractions of a share is followed by the one that it replaced in 2026.
constexpr auto layouts = std::to_array<Layout>({
    {"TR", 76, trade, 26, 61, millionths_64, usual},
    {"TL", 72, trade, 26, 57, shares_32, usual},
    Layout{"TH", 42, trade, 26, 0, millionths_32, brief}.in_short_form(/*conditions=*/1),
    Layout{"TT", 40, trade, 26, 0, shares_16, brief}.in_short_form(/*conditions=*/1),
    {"TE", 165, cancel, 26, 61, millionths_64, {62, 42, 50, 38}},
    {"TX", 153, cancel, 26, 57, shares_32, {58, 42, 50, 38}},
    Layout{"TO", 188, correction, 26, 62, millionths_64, usual}.replacing({71, 83, 91, 79}),
    Layout{"TC", 172, correction, 26, 58, shares_32, usual}.replacing({67, 79, 87, 75}),
    {"PR", 71, earlier_day, 26, 62, millionths_64, usual},
    {"PT", 67, earlier_day, 26, 58, shares_32, usual},
    {"PE", 72, earlier_day, 26, 62, millionths_64, usual},
    {"PX", 68, earlier_day, 26, 58, shares_32, usual},
    {"PO", 103, earlier_day, 26, 70, millionths_64, usual},
    {"PC", 95, earlier_day, 26, 66, shares_32, usual},
    {"TS", 72, status, 26},
    {"AS", 67, directory, 26},
});

TradingState state_in(std::string_view message) {
  switch (message[70]) {
    case '2':
      return {TradingState::Change::halt, message.substr(71, 1)};
    case '3':
      return {TradingState::Change::resume, message.substr(71, 1)};
    default:
      return {};
  }
}

constexpr Dialect dialect{
    .name = "CTS", .layouts = layouts, .category = 2, .round_lot = 65, .state_in = state_in};

class Decoder final : public FeedDecoder {
 public:
  explicit Decoder(FeedStream stream) : reporter_(stream, dialect) {}

  void decode_packet(const FeedPacket& packet) override { packet.give_to(*this); }

  void decode(const FeedMessage& message) override {
    if (is_cta_end_of_day(message.bytes())) [[unlikely]] {
      reporter_.set_closed(true);
    }
    for (std::string_view rest = message.bytes(); rest.size() >= cta_header_size;) {
      const std::string_view bytes = first_cta_message(rest);
      rest.remove_prefix(bytes.size());
      // An auction's status is in the category of trades, and bears none.
      if (dialect.name_of(bytes) != "TA") {
        reporter_.take({&message, bytes, message.sent().value_or(-1), cta_time_at(bytes, 5)});
      }
    }
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    reporter_.prefetch(messages);
  }
  void on_session_start() override { reporter_.set_closed(false); }
  void on_input_end() override { reporter_.finish(); }

 private:
  Reporter reporter_;
};

class BlockCutter final : public ReportCutter {
 public:
  explicit BlockCutter(const FeedOptions& options) noexcept : ReportCutter(dialect, options) {}

  [[nodiscard]] std::optional<Key> key_of(std::string_view message) const override {
    if (first_cta_message(message).size() < message.size()) {
      throw FeedError(
          "CTS from before 2020 cannot be cut, since the messages of a block share one number. "
          "Merge it to a tape with <<from>>, <<to>> or <<symbols>>.");
    }
    return ReportCutter::key_of(message);
  }

  void add(std::string_view message) override {
    if (is_cta_end_of_day(message)) {
      end_of_day_ = message;
    }
    ReportCutter::add(message);
  }
  void on_session_start() override { end_of_day_.clear(); }

  // Without the end of the day, the test data that follow it would pass for trades.
  [[nodiscard]] std::vector<std::string> restate(std::string_view last) const override {
    std::vector<std::string> messages = ReportCutter::restate(last);
    if (!end_of_day_.empty()) {
      messages.push_back(end_of_day_);
    }
    return messages;
  }

 private:
  std::string end_of_day_;
};

// The block's header has named the feed.
bool is_any_message(std::string_view message) { return message.size() >= cta_header_size; }

}  // namespace
}  // namespace sip::cts

std::string_view sip::cts_symbol_in(std::string_view message) noexcept {
  return cts::dialect.symbol_of(first_cta_message(message));
}

const Protocol cts_protocol{
    .feed = "cts",
    .transport = &cts_transport,
    .knows = sip::cts::is_any_message,
    .make_decoder = [](FeedStream stream) -> std::unique_ptr<FeedDecoder> {
      return std::make_unique<sip::cts::Decoder>(stream);
    },
    .name = "CTA's consolidated trade feed (CTS)",
    .make_cutter = [](const FeedOptions& options) -> std::unique_ptr<Cutter> {
      return std::make_unique<sip::cts::BlockCutter>(options);
    },
    .is_close = sip::is_cta_end_of_day,
    .kind = FeedKind::consolidated};

const LookAlike cqs_feed{.name = "CTA's consolidated quote feed (CQS)",
                         .transport = &cqs_transport,
                         .knows = sip::cts::is_any_message,
                         .advice = "The trades of its securities are on CTS."};

}  // namespace tapeline::feeds
