// IEX TOPS 1.5 and 1.6, and DEEP. A trade is self-contained, so a gap costs no state. Times rise
// only within one symbol and message type, so nothing here promises progress.

#include <array>
#include <optional>
#include <string>
#include <unordered_map>

#include <fmt/core.h>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/venues/iex/venue.hpp"

namespace tapeline::feeds {
namespace {

constexpr char trade_report = 'T';
constexpr char trade_break = 'B';
constexpr std::size_t trade_size = 38;
constexpr char trading_status = 'H';
constexpr std::size_t trading_status_size = 22;
constexpr char deep_plus_execution = 'L';
constexpr std::size_t deep_plus_execution_size = 46;

constexpr std::int64_t price_unit = Trade::price_scale / 10'000;
constexpr unsigned cross_flag = 0x08;
/// One for each sale condition flag, from the highest bit down.
constexpr std::string_view condition_letters = "FTI8X";

class IexDecoder final : public FeedDecoder {
 public:
  explicit IexDecoder(FeedStream stream) : stream_(stream), instruments_(stream.memory()) {}

  void decode_packet(const FeedPacket& packet) override { packet.give_to(*this); }

  void decode(const FeedMessage& message) override {
    const std::string_view bytes = message.bytes();
    if (bytes.starts_with(trade_report) || bytes.starts_with(trade_break)) {
      decode_trade(message);
    } else if (bytes.starts_with(deep_plus_execution) && bytes.size() >= deep_plus_execution_size)
        [[unlikely]] {
      ++executions_;
    } else if (bytes.starts_with(trading_status) && bytes.size() >= trading_status_size) {
      message.set_halted(wire::little<std::uint64_t>(bytes, 10), bytes[1] != 'T',
                         bytes.substr(18, 4), [&] { return instrument_in(message); });
    }
  }

  void on_input_end() override {
    if (executions_ > 0) {
      stream_.loss(
          fmt::format("{} executions of IEX's DEEP+ feed were left out, as it is not supported. "
                      "Use TOPS or DEEP, which report every trade.",
                      executions_));
    }
  }

 private:
  void decode_trade(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    if (bytes.size() < trade_size) [[unlikely]] {
      reject(message, fmt::format("{} of its {} bytes", bytes.size(), trade_size));
      return;
    }
    Trade trade;
    trade.ts_event = wire::little<std::int64_t>(bytes, 2);
    if (trade.ts_event < 0) [[unlikely]] {
      reject(message, "a time before 1970");
      return;
    }
    const auto price = wire::little<std::int64_t>(bytes, 22);
    if (price < 0 || __builtin_mul_overflow(price, price_unit, &trade.price)) [[unlikely]] {
      reject(message, "a price that is negative or too large");
      return;
    }
    const unsigned flags = wire::little<std::uint8_t>(bytes, 1);
    if (bytes.front() == trade_break) {
      trade.set_kind(TradeKind::cancel);
    } else if ((flags & cross_flag) != 0) {
      trade.set_kind(TradeKind::cross);
    }
    trade.size = wire::little<std::uint32_t>(bytes, 18) * Trade::size_scale;
    if (trade.kind() == TradeKind::cross && trade.size == 0) {
      message.filter();
      return;
    }
    trade.trade_id = wire::little<std::uint64_t>(bytes, 30);
    trade.instrument = instrument_in(message);
    trade.conditions = conditions_for(message, flags);
    message.emit(trade);
  }

  std::uint32_t instrument_in(const FeedMessage& message) {
    const auto symbol = wire::little<std::uint64_t>(message.bytes(), 10);
    auto known = instruments_.find(symbol);
    if (known == instruments_.end()) [[unlikely]] {
      // IEX spells symbols as Nasdaq does already.
      const std::uint32_t number = message.instrument("IEXG", wire::text(message.bytes(), 10, 8));
      known = instruments_.emplace(symbol, number).first;
    }
    return known->second;
  }

  std::uint16_t conditions_for(const FeedMessage& message, unsigned flags) {
    std::optional<std::uint16_t>& number = conditions_[flags / cross_flag];
    if (!number) [[unlikely]] {
      std::string letters;
      for (std::size_t place = 0; place < condition_letters.size(); ++place) {
        if ((flags & (0x80U >> place)) != 0) {
          letters += condition_letters[place];
        }
      }
      number = message.conditions(letters);
    }
    return *number;
  }

  [[gnu::cold]] static void reject(const FeedMessage& message, std::string_view fault) {
    message.reject(fmt::format("an IEX trade {} has {}.",
                               message.bytes().front() == trade_break ? "break" : "report", fault));
  }

  FeedStream stream_;
  std::pmr::unordered_map<std::uint64_t, std::uint32_t>
      instruments_;  // By the symbol's eight bytes.
  std::array<std::optional<std::uint16_t>, 1U << condition_letters.size()> conditions_{};
  std::uint64_t executions_ = 0;
};

// The packet's header has named the protocol, so a message's type is enough.
bool knows(std::string_view message) {
  constexpr std::string_view types = "SDHOPIQTBXA85E";
  return !message.empty() && types.find(message.front()) != std::string_view::npos;
}

std::unique_ptr<FeedDecoder> make_decoder(FeedStream stream) {
  return std::make_unique<IexDecoder>(stream);
}

}  // namespace

const Protocol iex_protocol{"iex", &iex_transport, knows, make_decoder, "IEX TOPS or DEEP"};

}  // namespace tapeline::feeds
