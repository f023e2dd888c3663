// IEX TOPS 1.5 and 1.6, and DEEP. A trade is self-contained, so a gap costs no state. Times rise
// only within one symbol and message type, so nothing here promises progress.

#include <array>
#include <optional>
#include <string>
#include <unordered_map>

#include <fmt/core.h>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/protocol.hpp"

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

class IexDecoder final : public Decoder {
 public:
  explicit IexDecoder(TradeOutlet& outlet) noexcept : outlet_(&outlet) {}

  void decode(const Delivery& delivery) override {
    std::uint64_t sequence = delivery.sequence;
    for (const std::string_view message : delivery.messages) {
      if (message.starts_with(trade_report) || message.starts_with(trade_break)) {
        decode_trade(message, delivery, sequence);
      } else if (message.starts_with(deep_plus_execution) &&
                 message.size() >= deep_plus_execution_size) [[unlikely]] {
        ++executions_;
      } else if (message.starts_with(trading_status) && message.size() >= trading_status_size) {
        outlet_->set_halted(wire::little<std::uint64_t>(message, 10), message[1] != 'T',
                            delivery.arrival.time, message.substr(18, 4),
                            [&] { return instrument_in(message); });
      }
      ++sequence;
    }
  }

  void finish() override {
    if (executions_ > 0) {
      outlet_->input().findings.loss(
          fmt::format("{} executions of IEX's DEEP+ feed were left out, as it is not supported. "
                      "Use TOPS or DEEP, which report every trade.",
                      executions_));
    }
  }

 private:
  void decode_trade(std::string_view message, const Delivery& delivery, std::uint64_t sequence) {
    const Arrival& arrival = delivery.arrival;
    if (message.size() < trade_size) [[unlikely]] {
      reject(message, arrival, fmt::format("{} of its {} bytes", message.size(), trade_size));
      return;
    }
    Trade trade;
    trade.ts_event = wire::little<std::int64_t>(message, 2);
    if (trade.ts_event < 0) [[unlikely]] {
      reject(message, arrival, "a time before 1970");
      return;
    }
    const auto price = wire::little<std::int64_t>(message, 22);
    if (price < 0 || __builtin_mul_overflow(price, price_unit, &trade.price)) [[unlikely]] {
      reject(message, arrival, "a price that is negative or too large");
      return;
    }
    const unsigned flags = wire::little<std::uint8_t>(message, 1);
    if (message.front() == trade_break) {
      trade.set_kind(TradeKind::cancel);
    } else if ((flags & cross_flag) != 0) {
      trade.set_kind(TradeKind::cross);
    }
    trade.size = wire::little<std::uint32_t>(message, 18) * Trade::size_scale;
    if (trade.kind() == TradeKind::cross && trade.size == 0) {
      outlet_->filter();
      return;
    }
    trade.ts_recv = arrival.timed ? arrival.time : 0;
    trade.set_known(TradeField::ts_recv, arrival.timed);
    trade.seq = delivery.sequence != 0 ? sequence : 0;
    trade.set_known(TradeField::seq, delivery.sequence != 0);
    trade.trade_id = wire::little<std::uint64_t>(message, 30);
    trade.instrument = instrument_in(message);
    trade.conditions = conditions_for(flags);
    outlet_->emit(trade);
  }

  std::uint32_t instrument_in(std::string_view message) {
    const auto symbol = wire::little<std::uint64_t>(message, 10);
    auto known = instruments_.find(symbol);
    if (known == instruments_.end()) [[unlikely]] {
      // IEX spells symbols as Nasdaq does already.
      const std::uint32_t number = outlet_->instrument("IEXG", wire::text(message, 10, 8));
      known = instruments_.emplace(symbol, number).first;
    }
    return known->second;
  }

  std::uint16_t conditions_for(unsigned flags) {
    std::optional<std::uint16_t>& number = conditions_[flags / cross_flag];
    if (!number) [[unlikely]] {
      std::string letters;
      for (std::size_t place = 0; place < condition_letters.size(); ++place) {
        if ((flags & (0x80U >> place)) != 0) {
          letters += condition_letters[place];
        }
      }
      number = outlet_->conditions(letters);
    }
    return *number;
  }

  [[gnu::cold]] void reject(std::string_view message, const Arrival& arrival,
                            std::string_view fault) {
    outlet_->reject(arrival.input != nullptr ? *arrival.input : outlet_->input(), arrival.offset,
                    fmt::format("an IEX trade {} has {}.",
                                message.front() == trade_break ? "break" : "report", fault),
                    message);
  }

  TradeOutlet* outlet_;
  std::unordered_map<std::uint64_t, std::uint32_t> instruments_;  // By the symbol's eight bytes.
  std::array<std::optional<std::uint16_t>, 1U << condition_letters.size()> conditions_{};
  std::uint64_t executions_ = 0;
};

// The packet's header has named the protocol, so a message's type is enough.
bool knows(std::string_view message) {
  constexpr std::string_view types = "SDHOPIQTBXA85E";
  return !message.empty() && types.find(message.front()) != std::string_view::npos;
}

std::unique_ptr<Decoder> make_decoder(TradeOutlet& outlet) {
  return std::make_unique<IexDecoder>(outlet);
}

}  // namespace

const Protocol iex_protocol{Feed::iex, &iex_transport, knows, make_decoder, "IEX TOPS or DEEP"};

}  // namespace tapeline::feeds
