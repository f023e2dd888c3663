// NYSE's equities feeds, under XDP and Pillar: what each message does to a channel.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/snapshot.hpp"
#include "feeds/venues/pillar/cutter.hpp"
#include "feeds/venues/pillar/depth.hpp"
#include "feeds/venues/pillar/directory.hpp"
#include "feeds/venues/pillar/message.hpp"
#include "feeds/venues/pillar/source_clock.hpp"
#include "feeds/venues/pillar/symbol_file.hpp"
#include "feeds/venues/pillar/trade_printer.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::feeds {
namespace pillar {
namespace {

constexpr std::size_t version_1_execution_size = 34;

class ChannelDecoder final : public FeedDecoder, public SnapshotDecoder {
 public:
  explicit ChannelDecoder(FeedStream stream)
      : stream_(stream), directory_(stream), clock_(directory_), printer_(stream, directory_) {
    if (const std::optional<std::string>& path = stream.symbol_map()) {
      directory_.load(read_symbol_file(*path));
    }
    if (stream.books() != nullptr) {
      depth_.emplace(stream, directory_, clock_);
    }
  }

  void decode_packet(const FeedPacket& packet) override {
    if (std::exchange(opens_session_, false)) [[unlikely]] {
      date_session(packet.sent().value_or(packet.arrival().time));
    }
    if (std::exchange(follows_gap_, false)) [[unlikely]] {
      directory_.forget_earlier_sessions(is_file_current_);
      if (depth_ && std::exchange(has_restarted_, false)) {
        depth_->forget_symbols();
      }
    }
    packet.give_to(*this);
  }

  void decode(const FeedMessage& message) override {
    if (message.bytes().size() >= message_header_size) [[likely]] {
      decode_one({message.bytes(), &message});
      if (depth_) {
        depth_->apply({message.bytes(), &message});
      }
    }
  }

  // A refresh clears each of its symbols, and the others stay as they are.
  void start_snapshot() override {}

  void restore(const FeedMessage& source) override {
    const Message message{source.bytes(), &source};
    if (message.bytes.size() < message_header_size) {
      return;
    }
    if (message.type() == Type::mapping &&
        message.bytes.size() >= shape_of(Type::mapping).least_size) {
      decode_mapping(message);
    }
    follow_status(message);
    if (depth_) {
      depth_->apply(message);
    }
  }

  // Orders and executions have their symbol's index in the same place.
  void prefetch(std::span<const std::string_view> messages) noexcept override {
    for (const std::string_view message : messages) {
      if (message.size() >= 12) [[likely]] {
        directory_.prefetch(wire::little<std::uint32_t>(message, 8));
      }
      if (depth_) {
        depth_->prefetch(message);
      }
    }
  }

  void on_gap() override {
    clock_.forget();
    follows_gap_ = true;
  }
  void on_session_start() override {
    clock_.forget();
    directory_.start_session();
    printer_.forget_trades();
    opens_session_ = has_restarted_ = true;
  }
  void on_session_end() override {
    directory_.clear();
    printer_.forget_trades();
    if (depth_) {
      depth_->forget_symbols();
    }
  }

  void on_input_end() override {
    printer_.finish();
    if (short_orders_) {
      stream_.note(
          "some orders are too short for the Integrated feed of version 2, and were not read. "
          "For a day of version 1, use a capture of the Trades feed.");
    }
  }

 private:
  /// The symbol file is taken to be that of the day on which the first packet was sent.
  void date_session(std::int64_t sent) {
    if (stream_.symbol_map()) {
      const std::chrono::sys_days today = stream_.date_at(sent);
      file_date_ = file_date_.value_or(today);
      is_file_current_ = file_date_ == today;
    }
  }

  void decode_one(const Message& message) {
    const Shape shape = shape_of(message.type());
    if (message.bytes.size() < shape.least_size) [[unlikely]] {
      refuse_short(message, shape);
      return;
    }
    Fault fault;
    switch (shape.family) {
      case Family::order:
        follow_order(message);
        break;
      case Family::execution:
        fault = decode_execution(message);
        break;
      case Family::report:
        fault = printer_.print_report(message);
        break;
      case Family::control:
        fault = decode_control(message);
        break;
      case Family::skipped:
        follow_status(message);
        break;
    }
    if (!fault.empty()) [[unlikely]] {
      reject(message, fault);
    }
  }

  void follow_status(const Message& message) {
    if (message.type() != Type::security_status || message.bytes.size() < 22) {
      return;
    }
    // A halt, a resumption and a suspension; the rest are sessions and short-sale rules.
    if (const char status = message.bytes[20]; status >= '4' && status <= '6') {
      message.source->set_halted(message.at(12), status != '5',
                                 message.bytes[21] == '~' ? "" : message.bytes.substr(21, 1), [&] {
                                   Listing& listing = directory_.listing(message.at(12));
                                   return directory_.instrument(listing,
                                                                directory_.market_of(listing));
                                 });
    }
  }

  void follow_order(const Message& message) noexcept {
    const std::uint32_t nanoseconds = message.at(4);
    const std::optional<std::uint32_t> second = clock_.second_of(message.at(8));
    if (second && nanoseconds < nanoseconds_per_second) {
      advance(message, *second * nanoseconds_per_second + nanoseconds);
    }
  }

  Fault decode_execution(const Message& message) {
    const std::uint32_t nanoseconds = message.at(4);
    if (nanoseconds >= nanoseconds_per_second) [[unlikely]] {
      return "nanoseconds past a whole second";
    }
    const std::optional<std::uint32_t> second = clock_.second_of(message.at(8));
    const std::int64_t time = second ? *second * nanoseconds_per_second + nanoseconds
                                     : nearest_time(nanoseconds, message.sent());
    const Fault fault = printer_.print_execution(message, time, /*inferred=*/!second);
    // Nothing says that a bust or a correction is timed in the order of the matching engine.
    if (second && fault.empty() && message.type() < Type::execution_cancel) {
      advance(message, time);
    }
    return fault;
  }

  void advance(const Message& message, std::int64_t time) noexcept {
    if (clock_.has_one_partition()) {
      message.source->advance(time);
    }
  }

  Fault decode_control(const Message& message) {
    if (message.type() == Type::mapping) {
      return decode_mapping(message);
    }
    if (message.type() == Type::time_reference) {
      clock_.set(message.at(4), message.at(12));
    } else {
      on_session_start();
      directory_.set_product(message.at<std::uint8_t>(12));
    }
    return {};
  }

  Fault decode_mapping(const Message& message) {
    Mapping mapping{.symbol = std::string(wire::text(message.bytes, 8, 11)),
                    .price_scale = message.at<std::uint8_t>(24),
                    .partition = message.at<std::uint8_t>(22),
                    .market = market_numbered(message.at<std::uint16_t>(20)),
                    .round_lot = message.at<std::uint16_t>(26)};
    if (mapping.symbol.empty()) {
      return "no symbol";
    }
    if (mapping.price_scale > finest_price_scale) {
      return "a price scale of more than nine decimals";
    }
    clock_.show_partition(*mapping.partition);
    directory_.map(message.at(4), std::move(mapping));
    return {};
  }

  [[gnu::cold]] void refuse_short(const Message& message, Shape shape) {
    if (shape.family == Family::order) {  // It bears no trade, so the ledger is not concerned.
      short_orders_ = true;
    } else if (message.type() == Type::execution &&
               message.bytes.size() == version_1_execution_size) {
      reject(message, "the layout of the Integrated feed's version 1, which is not supported");
    } else {
      reject(message, fmt::format("{} of its {} bytes", message.bytes.size(), shape.least_size));
    }
  }

  /// What a refused message would have replaced is no longer known to be true.
  [[gnu::cold]] void reject(const Message& message, std::string_view fault) {
    const Type type = message.type();
    if (type == Type::reset || type == Type::time_reference) {
      clock_.forget();
    } else if (type == Type::mapping && message.bytes.size() >= 8) {
      directory_.map(message.at(4), {});
    }
    message.source->reject(
        fmt::format("a Pillar message of type {} has {}.", static_cast<unsigned>(type), fault));
  }

  FeedStream stream_;
  Directory directory_;
  SourceClock clock_;
  TradePrinter printer_;
  std::optional<Depth> depth_;
  std::optional<std::chrono::sys_days> file_date_;
  bool is_file_current_ = false;
  bool opens_session_ = true;  // The next packet does.
  bool follows_gap_ = false;
  bool has_restarted_ = false;  // Since the last gap.
  bool short_orders_ = false;
};

std::optional<std::string> request_for_venue(const FeedOptions& options) {
  if (options.venue || !options.symbol_map ||
      market_of_file(read_symbol_file(*options.symbol_map)) != Market::unknown) {
    return std::nullopt;
  }
  return "its symbol file does not say which market it is for, so after a late start the venue may "
         "be empty. Add ,venue=XNYS for NYSE, or the MIC of another market.";
}

std::unique_ptr<FeedDecoder> make_decoder(FeedStream stream) {
  return std::make_unique<ChannelDecoder>(stream);
}

bool is_close(std::string_view message) {
  constexpr std::size_t status_at = 20;
  return message.size() > status_at &&
         Type{wire::little<std::uint16_t>(message, 2)} == Type::security_status &&
         message[status_at] == 'X';
}

}  // namespace
}  // namespace pillar

const Protocol pillar_protocol{.feed = "pillar",
                               .transport = &pillar_transport,
                               .knows = pillar::is_of_equities,
                               .make_decoder = pillar::make_decoder,
                               .name = "NYSE's equities feeds",
                               .advise = pillar::request_for_venue,
                               .snapshots = &pillar_refresh,
                               .make_cutter = pillar::make_cutter,
                               .is_close = pillar::is_close};

}  // namespace tapeline::feeds
