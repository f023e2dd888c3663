#pragma once

// What a venue's protocol must provide. It knows nothing of files, sockets or threads.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {

/// When and where a packet came in.
struct Arrival {
  std::int64_t time = 0;  ///< On the capture's own clock, before any clock_offset.
  bool timed = true;      ///< If not, `time` is an earlier packet's, or 0.
  FeedInput* input = nullptr;
  std::uint64_t offset = 0;
};

/// A plain function, which a constant can hold, or a user's callable, which must outlive it.
template <class Result, class... Arguments>
class Hook {
 public:
  using Plain = Result (*)(Arguments...);
  using Callable = std::function<Result(Arguments...)>;

  constexpr Hook(Plain plain) noexcept : plain_(plain) {}
  explicit Hook(const Callable* callable) noexcept : callable_(callable) {}

  Result operator()(Arguments... arguments) const {
    return plain_ != nullptr ? plain_(arguments...) : (*callable_)(arguments...);
  }

 private:
  Plain plain_ = nullptr;
  const Callable* callable_ = nullptr;
};

struct Transport {
  std::string_view name;
  /// As FeedProtocol::split, but it sets every field of the frame, whose storage it reuses. After a
  /// fault, the session is all nulls unless the header was unmistakably of this transport.
  Hook<std::string_view, std::string_view, Frame&> split;
  /// False for a message that two channels could both send under one number, such as a time.
  /// Such a message bears no trade.
  Hook<bool, std::string_view> is_distinctive;
  /// Whether a message says that its channel's day is over. Null if the transport has none such.
  bool (*is_close)(std::string_view message) = nullptr;
};

/// Consecutive messages of one packet, each in its turn and for the first time.
struct Delivery {
  std::span<const std::string_view> messages{};
  std::uint64_t sequence = 0;  ///< Of the first; 0 if they have no numbers.
  std::optional<std::int64_t> sent{};
  bool restates = false;
  Arrival arrival{};
};

/// Turns the messages of one stream into trades and progress. Any bytes are safe.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  virtual void decode(const Delivery& delivery) = 0;
  /// Messages before the next are missing, so what they might have changed is no longer known.
  virtual void on_gap() {}
  /// The numbering begins, for the first time or again. It comes before that session's messages,
  /// and before on_gap() if the session's start is missing.
  virtual void on_session_start() {}
  /// No more of this session will come, so what was learnt in it can be freed. A session that is
  /// cut short by a reset gets only the next on_session_start().
  virtual void on_session_end() {}
  /// At the end of the input: the place for notes that hold counts.
  virtual void finish() {}
};

struct Protocol {
  std::optional<Feed> feed;  ///< Empty for a user's own.
  const Transport* transport;
  /// Whether it defines this message. One that several protocols of a transport know must bear no
  /// trade, and change nothing that a later trade depends on.
  bool (*knows)(std::string_view message);
  /// The outlet must outlive the decoder. Throws FeedError if a file in the options is unusable.
  std::unique_ptr<Decoder> (*make_decoder)(TradeOutlet& outlet);
  std::string_view name{};  ///< As it would stand in a sentence.
  /// Whether its decoder would take the message for a trade. Those are held back until the stream
  /// is known to be of this protocol. Null if no other feed's message could pass for one.
  bool (*takes_for_trade)(std::string_view message) = nullptr;
};

/// A feed that cannot be read, and that shares its transport and some messages with one that can.
struct LookAlike {
  std::string_view name;  ///< As it would stand in a sentence.
  const Transport* transport;
  bool (*knows)(std::string_view message);
  std::string_view advice;  ///< A sentence that says where else its trades can be had.
};

extern const Transport mold_udp64;
extern const Transport pillar_transport;
extern const Transport iex_transport;

extern const Protocol itch_protocol;
extern const Protocol phlx_trade_protocol;
extern const Protocol phlx_topo_protocol;
extern const Protocol pillar_protocol;
extern const Protocol iex_protocol;

extern const LookAlike nasdaq_night_feeds;
extern const LookAlike options_depth_2_1;
extern const LookAlike options_depth_1_5;
extern const LookAlike options_spread_feed;
extern const LookAlike options_top_2_2;
extern const LookAlike options_itto;
extern const LookAlike nyse_options;
extern const LookAlike nyse_open_book;

}  // namespace tapeline::feeds
