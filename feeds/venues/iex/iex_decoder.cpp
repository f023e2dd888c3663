// IEX TOPS 1.5 and 1.6, DEEP and DEEP+. A trade is self-contained, so a gap costs no state. Times
// rise only within one symbol and message type, so nothing here promises progress.

#include <array>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/snapshot.hpp"
#include "feeds/venues/iex/cutter.hpp"
#include "feeds/venues/iex/depth.hpp"
#include "feeds/venues/iex/venue.hpp"

namespace tapeline::feeds {
namespace {

constexpr char trade_report = 'T';
constexpr char trade_break = 'B';
constexpr std::size_t trade_size = 38;
constexpr char trading_status = 'H';
constexpr std::size_t trading_status_size = 22;
constexpr char deep_plus_execution = 'L';
constexpr std::size_t order_id_size = 8;  // An execution has one before the fields of a trade.

constexpr unsigned cross_flag = 0x08;
/// One for each sale condition flag, from the highest bit down.
constexpr std::string_view condition_letters = "FTI8X";

class IexDecoder final : public FeedDecoder, public SnapshotDecoder {
 public:
  explicit IexDecoder(FeedStream stream) : symbols_(stream.memory()), books_(stream.books()) {
    if (books_ != nullptr) {
      depth_.emplace(stream, symbols_);
    }
  }

  void decode_packet(const FeedPacket& packet) override {
    packet.give_to(*this);
    if (depth_) {
      depth_->end_events();
    }
  }

  void decode(const FeedMessage& message) override {
    const std::string_view bytes = message.bytes();
    if (bytes.starts_with(trade_report) || bytes.starts_with(trade_break)) {
      decode_trade(message, 0);
    } else if (bytes.starts_with(deep_plus_execution)) {
      decode_trade(message, order_id_size);
    } else {
      follow_status(message);
    }
    if (depth_) {
      depth_->apply(message);
    }
  }

  void start_snapshot() override {
    if (books_ != nullptr) {
      books_->start_day(/*saw_opening=*/true);
    }
  }
  void restore(const FeedMessage& message) override {
    follow_status(message);
    if (depth_) {
      depth_->apply(message);
      depth_->end_events();
    }
  }

 private:
  void follow_status(const FeedMessage& message) {
    const std::string_view bytes = message.bytes();
    if (bytes.starts_with(trading_status) && bytes.size() >= trading_status_size) {
      message.set_halted(wire::little<std::uint64_t>(bytes, 10), bytes[1] != 'T',
                         bytes.substr(18, 4), [&] { return symbols_.of(message).instrument; });
    }
  }

  void decode_trade(const FeedMessage& message, std::size_t shift) {
    const std::string_view bytes = message.bytes();
    if (bytes.size() < trade_size + shift) [[unlikely]] {
      reject(message, fmt::format("{} of its {} bytes", bytes.size(), trade_size + shift));
      return;
    }
    Trade trade;
    trade.ts_event = iex::time_of(bytes);
    if (trade.ts_event < 0) [[unlikely]] {
      reject(message, "a time before 1970");
      return;
    }
    const std::optional<std::int64_t> price = iex::price_at(bytes, 22 + shift);
    if (!price) [[unlikely]] {
      reject(message, "a price that is negative or too large");
      return;
    }
    trade.price = *price;
    const unsigned flags = wire::little<std::uint8_t>(bytes, 1);
    if (bytes.front() == trade_break) {
      trade.set_kind(TradeKind::cancel);
    } else if ((flags & cross_flag) != 0) {
      trade.set_kind(TradeKind::cross);
    }
    trade.size = wire::little<std::uint32_t>(bytes, 18 + shift) * Trade::size_scale;
    if (trade.kind() == TradeKind::cross && trade.size == 0) {
      message.filter();
      return;
    }
    trade.trade_id = wire::little<std::uint64_t>(bytes, 30 + shift);
    trade.instrument = symbols_.of(message).instrument;
    trade.conditions = conditions_for(message, flags);
    message.emit(trade);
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

  iex::Symbols symbols_;
  FeedBooks* books_;
  std::optional<iex::Depth> depth_;
  std::array<std::optional<std::uint16_t>, 1U << condition_letters.size()> conditions_{};
};

// The packet's header has named the protocol, so a message's type is enough.
bool knows(std::string_view message) {
  constexpr std::string_view types = "SDHOPIQTBXA85EaMRLC";
  return !message.empty() && types.find(message.front()) != std::string_view::npos;
}

bool is_close(std::string_view message) { return message.starts_with("SC"); }

std::unique_ptr<FeedDecoder> make_decoder(FeedStream stream) {
  return std::make_unique<IexDecoder>(stream);
}

}  // namespace

const Protocol iex_protocol{.feed = "iex",
                            .transport = &iex_transport,
                            .knows = knows,
                            .make_decoder = make_decoder,
                            .name = "IEX TOPS, DEEP or DEEP+",
                            .snapshots = &iex_snap,
                            .make_cutter = iex::make_cutter,
                            .is_close = is_close};

}  // namespace tapeline::feeds
