#pragma once

// A venue's protocol, built in or your own. It turns one message into trades, and a Job does the
// rest: captures, sockets, lines A and B, gaps and re-requests.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/trade.hpp>
#include <tapeline/feeds/detail/delivery.hpp>
#include <tapeline/feeds/feed_books.hpp>
#include <tapeline/feeds/feed_stream.hpp>

namespace tapeline {

/// A datagram of a sequenced transport, split into its messages.
struct Frame {
  enum class Kind : std::uint8_t {
    data,  ///< With no messages, a heartbeat.
    end_of_session,
    reset,           ///< The numbering starts again with this packet.
    retransmission,  ///< Messages that were sent before, perhaps to another address.
    aside,           ///< Its numbers are not the stream's: a refresh, or a request's answer.
  };
  using Session = std::array<char, 16>;

  Kind kind = Kind::data;
  Session session{};  ///< All nulls if the transport has none.
  /// The number of the first message, or with none, of the next. Each message takes a number, and
  /// they count from 1. 0 if the sender numbers nothing.
  std::uint64_t sequence = 0;
  std::optional<std::int64_t> sent{};
  /// The messages restate earlier events, as during a failover, so their times promise nothing.
  bool restates = false;
  /// Views of the datagram, none of them empty unless the transport allows that.
  std::vector<std::string_view> messages{};
};

/// A FeedProtocol::split.
[[nodiscard]] std::string_view split_mold_udp64(std::string_view datagram, Frame& frame);

/// One message of a stream, in its turn and for the first time, and the way to say what it holds.
/// It is valid only during the call that it is given to.
class FeedMessage {
 public:
  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }
  /// 0 if the sender numbers nothing.
  [[nodiscard]] std::uint64_t sequence() const noexcept { return sequence_; }
  /// When its packet came, in nanoseconds UTC, if that is known.
  [[nodiscard]] std::optional<std::int64_t> received() const noexcept {
    return arrival().timed ? std::optional(arrival().time) : std::nullopt;
  }
  /// As its Frame said.
  [[nodiscard]] std::optional<std::int64_t> sent() const noexcept { return packet_->sent; }
  [[nodiscard]] bool restates() const noexcept { return packet_->restates; }
  [[nodiscard]] const feeds::Arrival& arrival() const noexcept { return packet_->arrival; }

  /// As FeedStream's.
  [[nodiscard]] std::uint32_t instrument(std::string_view venue, std::string_view symbol) const {
    return stream().instrument(venue, symbol);
  }
  [[nodiscard]] std::uint16_t conditions(std::string_view text) const {
    return stream().conditions(text);
  }
  [[nodiscard]] FeedStream stream() const noexcept { return *outlet_; }

  /// It fills in `ts_recv` and `seq`, and the flag `gap`. Throws std::invalid_argument unless the
  /// trade's numbers were given to this decoder.
  void emit(Trade trade) const;
  /// For FeedBooks::complete(), if this message completes an event.
  [[nodiscard]] EventTime at(std::int64_t ts_event, bool is_inferred = false) const noexcept {
    return {ts_event, received(), sequence_ != 0 ? std::optional(sequence_) : std::nullopt,
            is_inferred};
  }
  /// Counts a message that looks like a trade and is none, such as a non-printable execution.
  void filter() const noexcept;
  /// Counts a message that cannot be decoded, as a loss. `cause` is a sentence.
  void reject(std::string_view cause) const;
  /// Promises that the stream's later trades are not before `ts_event`.
  void advance(std::int64_t ts_event) const noexcept {
    if (!restates()) {
      outlet_->promised = ts_event;
    }
  }
  /// Says whether a symbol trades. Most venues say so for every symbol each morning, so only a
  /// change is passed on. `key` is the decoder's own for the symbol, and `instrument_of` is called
  /// only at a change.
  void set_halted(std::uint64_t key, bool halted, std::string_view reason,
                  const auto& instrument_of) const {
    if (changes_halt(key, halted)) {
      report_halt(instrument_of(), halted, reason);
    }
  }

 private:
  friend class FeedPacket;
  FeedMessage(const feeds::Delivery& packet, feeds::OutletBase& outlet, std::string_view bytes,
              std::uint64_t sequence) noexcept
      : packet_(&packet), outlet_(&outlet), bytes_(bytes), sequence_(sequence) {}

  [[nodiscard]] bool changes_halt(std::uint64_t key, bool halted) const;
  void report_halt(std::uint32_t instrument, bool halted, std::string_view reason) const;

  const feeds::Delivery* packet_;
  feeds::OutletBase* outlet_;
  std::string_view bytes_;
  std::uint64_t sequence_;
};

/// The messages of one packet that are new. It is valid only during the call that it is given to.
class FeedPacket {
 public:
  FeedPacket(const feeds::Delivery& delivery, feeds::OutletBase& outlet) noexcept
      : delivery_(&delivery), outlet_(&outlet) {}

  [[nodiscard]] std::optional<std::int64_t> sent() const noexcept { return delivery_->sent; }
  [[nodiscard]] const feeds::Arrival& arrival() const noexcept { return delivery_->arrival; }

  /// Gives each message to `decoder`. If its class is final, decode() is inlined into the loop.
  template <class Decoder>
  void give_to(Decoder& decoder) const {
    std::uint64_t sequence = delivery_->sequence;
    for (const std::string_view bytes : delivery_->messages) {
      decoder.decode(FeedMessage(*delivery_, *outlet_, bytes, sequence));
      sequence += sequence != 0 ? 1 : 0;
    }
  }

 private:
  const feeds::Delivery* delivery_;
  feeds::OutletBase* outlet_;
};

/// There is one for each stream, called from one thread. Throwing stops the run.
class FeedDecoder {
 public:
  FeedDecoder() = default;
  FeedDecoder(const FeedDecoder&) = delete;
  FeedDecoder& operator=(const FeedDecoder&) = delete;
  virtual ~FeedDecoder() = default;

  /// Comes first. Throwing refuses the input before any of it is read.
  virtual void on_open(FeedStream /*stream*/) {}

  /// Any bytes must be safe.
  virtual void decode(const FeedMessage& message) = 0;
  /// Override it to work once for each packet, or with the same body, to save a call per message.
  virtual void decode_packet(const FeedPacket& packet) { packet.give_to(*this); }
  /// Messages that may soon be decoded, for a decoder whose tables do not fit the cache. They may
  /// be any bytes, and may never come.
  virtual void prefetch(std::span<const std::string_view> /*messages*/) noexcept {}
  /// Messages before the next are missing, so what they might have changed is no longer known.
  virtual void on_gap() {}
  /// The numbering begins, for the first time or again. It comes before that session's messages,
  /// and before on_gap() if the session's start is missing.
  virtual void on_session_start() {}
  /// No more of this session will come, so what was learnt in it can be freed. It may be called
  /// more than once, or not at all if the session is cut short by the next.
  virtual void on_session_end() {}
  /// Nothing more will come.
  virtual void on_input_end() {}
};

struct FeedProtocol {
  std::string name;  ///< For messages, and for an input's feed=.
  std::function<std::unique_ptr<FeedDecoder>()> make_decoder;
  /// Fills a frame that has its defaults, and returns what is wrong with the datagram as a literal
  /// clause, such as "it is too short", or nothing. Any bytes must be safe.
  std::function<std::string_view(std::string_view datagram, Frame& frame)> split = split_mold_udp64;
  /// If not, no gap can be seen, and no two lines can be joined.
  bool numbered = true;
  /// Addresses of a capture that send the same message under the same number are taken for lines of
  /// one stream. Return false for a message that two channels could both send so, such as a time.
  /// It must bear no trade.
  std::function<bool(std::string_view message)> is_distinctive{};
};

}  // namespace tapeline
