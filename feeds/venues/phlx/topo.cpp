// Top of PHLX Options 3.3. A message has only its nanoseconds: the second comes before it, in a T.

#include <cstdlib>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"
#include "feeds/venues/phlx/channels.hpp"
#include "feeds/venues/phlx/cutter.hpp"
#include "feeds/venues/phlx/option_sales.hpp"
#include "feeds/venues/phlx/venue.hpp"

namespace tapeline::feeds {
namespace phlx {
namespace {

class TopoDecoder final : public FeedDecoder {
 public:
  explicit TopoDecoder(FeedStream stream)
      : guard_(nasdaq::Feed::phlx_topo), date_(stream), sales_(topo_layout, stream, date_) {}

  void decode_packet(const FeedPacket& packet) override {
    const Arrival& arrival = packet.arrival();
    // A capture that resumes on another day has no gap to show that the second is stale.
    if (is_plausible_clock(arrival.time) && is_plausible_clock(second_received_) &&
        std::abs(arrival.time - second_received_) > one_hour) {
      second_is_current_ = false;
    }
    packet.give_to(*this);
  }

  void decode(const FeedMessage& message) override {
    if (guard_.admits(message)) {
      apply(message);
    } else if (message.bytes().starts_with('T')) {
      second_is_current_ = false;
    }
  }

  void on_gap() override { second_is_current_ = false; }
  void prefetch(std::span<const std::string_view> messages) noexcept override {
    sales_.prefetch(messages);
  }

  void on_session_start() override {
    second_.reset();
    second_is_current_ = false;
    sales_.forget_options();
  }
  void on_session_end() override { sales_.forget_options(); }
  void on_input_end() override { sales_.finish(); }

 private:
  void apply(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    const char type = bytes[0];
    const Arrival& arrival = message.arrival();
    const std::int64_t count = wire::big<std::uint32_t>(bytes, 1);
    if (type == 'T') {
      const auto second = static_cast<std::uint64_t>(count * one_second);
      second_is_current_ = is_time_of_day(second);
      second_ = second_is_current_ ? second : second_;
      second_received_ = arrival.time;
    } else if (type == 'D') {
      follow(count % one_second, arrival);
      sales_.list_option(bytes);
    } else if (type == 'H') {
      sales_.trading_action(message);
      quote(message, count);
    } else if (nasdaq::is_trade_or_break(bytes)) {
      print(message, count);
    } else if (is_quote(type)) {
      quote(message, count);
      if (second_is_current_ && count < one_second) {
        follow(count, arrival);
        advance(message);
      }
    }
  }

  void quote(const FeedMessage& message, std::int64_t nanos) {
    if (sales_.wants_quotes()) {
      follow(nanos % one_second, message.arrival());
      sales_.quote(message, !second_is_current_ || nanos >= one_second);
    }
  }

  void print(const FeedMessage& message, std::int64_t nanos) {
    const Arrival& arrival = message.arrival();
    if (nanos >= one_second) {
      message.reject("the nanoseconds of a trade are more than a second.");
    } else if (!second_ && !is_plausible_clock(arrival.time)) {
      message.reject(
          "a trade comes before the feed has given the second, and the capture has no clock to "
          "take it from.");
    } else {
      follow(nanos, arrival);
      if (std::optional<Trade> trade = date_.begin_trade(message)) {
        trade->set(TradeFlag::time_inferred, !second_is_current_);
        sales_.emit(message, *trade);
        advance(message);
      }
    }
  }

  /// With neither a current second nor a clock, the last second given is the best there is.
  void follow(std::int64_t nanos, const Arrival& arrival) {
    const bool by_clock = !second_is_current_ && is_plausible_clock(arrival.time);
    date_.follow(by_clock ? date_.nearest_time_of_day(nanos, arrival.time)
                          : second_.value_or(0) + static_cast<std::uint64_t>(nanos),
                 arrival);
  }

  void advance(const FeedMessage& message) const noexcept {
    if (second_is_current_) {
      date_.advance(message);
    }
  }

  nasdaq::DialectGuard guard_;
  TradingDate date_;
  OptionSales sales_;
  std::optional<std::uint64_t> second_;  ///< The last one given, in nanoseconds since midnight.
  std::int64_t second_received_ = 0;
  bool second_is_current_ = false;
};

}  // namespace
}  // namespace phlx

const Protocol phlx_topo_protocol{
    .feed = "phlx-topo",
    .transport = &mold_udp64,
    .knows =
        [](std::string_view message) {
          return nasdaq::belongs_to(nasdaq::Feed::phlx_topo, message);
        },
    .make_decoder = [](FeedStream stream) -> std::unique_ptr<FeedDecoder> {
      return std::make_unique<phlx::TopoDecoder>(stream);
    },
    .name = nasdaq::topo_name,
    .takes_for_trade = nasdaq::is_trade_or_break,
    .make_cutter = phlx::make_topo_cutter,
    .is_close = phlx::is_close,
    .is_common = phlx::is_common};

}  // namespace tapeline::feeds
