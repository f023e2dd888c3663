// The UTP Trade Data Feed, for securities that Nasdaq lists.

#include <array>

#include "feeds/venues/sip/cutter.hpp"
#include "feeds/venues/sip/reporter.hpp"
#include "feeds/venues/sip/venue.hpp"

namespace tapeline::feeds {
namespace sip::utdf {
namespace {

using enum Action;
using enum Volume;

constexpr std::size_t header_size = 29;

constexpr Terms fractional{.id = 48, .price = 56, .volume = 64, .conditions = 72};
constexpr Terms whole{.id = 48, .price = 56, .volume = 64, .conditions = 68};

// Each type for fractions of a share is followed by the one that it replaced in 2026.
constexpr auto layouts = std::to_array<Layout>({
    Layout{"TM", 67, trade, 37, 4, millionths_64, {42, 50, 52, 60}}.in_short_form(),
    Layout{"TA", 61, trade, 37, 4, shares_16, {42, 50, 52, 54}}.in_short_form(),
    {"TN", 81, trade, 37, 4, millionths_64, fractional},
    {"TW", 77, trade, 37, 4, shares_32, whole},
    {"TO", 146, cancel, 37, 4, millionths_64, {49, 57, 65, 73}},
    {"TZ", 142, cancel, 37, 4, shares_32, {49, 57, 65, 69}},
    Layout{"TP", 176, correction, 37, 4, millionths_64, {79, 87, 95, 103}}.replacing(fractional),
    Layout{"TY", 168, correction, 37, 4, shares_32, {75, 83, 91, 95}}.replacing(whole),
    {"TQ", 88, earlier_day, 37, 4, millionths_64, fractional},
    {"TH", 84, earlier_day, 37, 4, shares_32, whole},
    {"AH", 41, status, 29},
    {"AK", 50, status, 29},
    {"AB", 89, directory, 29},
});

TradingState state_in(std::string_view message) {
  // A symbol that is only being quoted does not trade yet.
  const auto change =
      message[40] == 'T' ? TradingState::Change::resume : TradingState::Change::halt;
  return {change, message.substr(40, 1), message[2] == 'K' ? message[49] : '\0'};
}

constexpr Dialect dialect{
    .name = "UTDF", .layouts = layouts, .category = 1, .round_lot = 87, .state_in = state_in};

class Decoder final : public FeedDecoder {
 public:
  explicit Decoder(FeedStream stream) : reporter_(stream, dialect) {}

  void decode_packet(const FeedPacket& packet) override { packet.give_to(*this); }

  void decode(const FeedMessage& message) override {
    const std::string_view bytes = message.bytes();
    const bool has_times = bytes.size() >= header_size && bytes[0] == '1';
    reporter_.take({&message, bytes, has_times ? wire::big<std::int64_t>(bytes, 5) : -1,
                    has_times ? wire::big<std::int64_t>(bytes, 13) : -1});
  }

  void prefetch(std::span<const std::string_view> messages) noexcept override {
    reporter_.prefetch(messages);
  }
  void on_input_end() override { reporter_.finish(); }

 private:
  Reporter reporter_;
};

bool is_in_category(std::string_view message, char category) {
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  return message.size() >= header_size && message[0] == '1' && message[1] == category &&
         is_capital(message[2]) && is_capital(message[3]);
}

/// UTDF and UQDF both send the administrative and control messages.
bool is_on_both_feeds(std::string_view message) {
  return is_in_category(message, 'A') || is_in_category(message, 'C');
}

}  // namespace
}  // namespace sip::utdf

const Protocol utdf_protocol{
    .feed = "utdf",
    .transport = &mold_udp64,
    .knows =
        [](std::string_view message) {
          return sip::utdf::is_on_both_feeds(message) || sip::utdf::is_in_category(message, 'T') ||
                 sip::utdf::is_in_category(message, 'V');
        },
    .make_decoder = [](FeedStream stream) -> std::unique_ptr<FeedDecoder> {
      return std::make_unique<sip::utdf::Decoder>(stream);
    },
    .name = "UTP's consolidated trade feed (UTDF)",
    .make_cutter = [](const FeedOptions& options) -> std::unique_ptr<Cutter> {
      return std::make_unique<sip::ReportCutter>(sip::utdf::dialect, options);
    },
    .is_close = [](std::string_view message) { return message.starts_with("1CJ"); },
    .is_common =
        [](std::string_view message) {
          return sip::utdf::is_on_both_feeds(message) || sip::utdf::is_in_category(message, 'V');
        },
    .kind = FeedKind::consolidated};

const LookAlike uqdf_feed{.name = "UTP's consolidated quote feed (UQDF)",
                          .transport = &mold_udp64,
                          .knows =
                              [](std::string_view message) {
                                return sip::utdf::is_on_both_feeds(message) ||
                                       sip::utdf::is_in_category(message, 'Q');
                              },
                          .advice = "The trades of its securities are on UTDF."};

}  // namespace tapeline::feeds
