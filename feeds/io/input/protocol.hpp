#pragma once

// What a venue's protocol must provide. It knows nothing of files, sockets or threads.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <tapeline/core/feed_channel.hpp>
#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/input/feed_input.hpp"

namespace tapeline::feeds {

class Cutter;
struct ReplayService;
struct SnapshotService;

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
  /// How missing messages are asked for again. Null for a user's own transport.
  const ReplayService* replay = nullptr;
  /// The reverse of `split`. Every transport can join 255 messages. The packet is empty for a kind
  /// of frame that the transport lacks. Null for a user's own transport.
  std::string (*join)(const Frame& frame) = nullptr;
  /// The shortest message that takes a number and says nothing.
  std::string_view blank{};
  /// The number after which its messages count from 1 again, in one session. 0 if there is none.
  std::uint64_t highest_sequence = 0;
  /// How many bytes at the start of each message may differ between two copies of it, as its place
  /// in a packet does. No message is shorter.
  std::size_t varying_head = 0;
  /// For a transport whose resent packets name no channel, and which keeps each symbol to one
  /// channel. It gives a message's symbol, or nothing.
  std::string_view (*symbol_in)(std::string_view message) = nullptr;

  /// What every copy of the message has.
  [[nodiscard]] std::string_view essence_of(std::string_view message) const noexcept {
    message.remove_prefix(varying_head);
    return message;
  }
};

struct Protocol {
  /// Its word for feed=, which is also in its channels' ids. Empty for a user's own. A word also
  /// names each version whose word adds a hyphen to it, as `itch` names `itch-plus`.
  std::string_view feed;
  const Transport* transport;
  /// Whether it defines this message. One that several protocols of a transport know must bear no
  /// trade, and change nothing that a later trade depends on.
  bool (*knows)(std::string_view message);
  /// Throws FeedError if a file in the options is unusable.
  std::unique_ptr<FeedDecoder> (*make_decoder)(FeedStream stream);
  std::string_view name{};  ///< As it would stand in a sentence.
  /// Whether its decoder would take the message for a trade. Those are held back until the stream
  /// is known to be of this protocol. Null if no other feed's message could pass for one.
  bool (*takes_for_trade)(std::string_view message) = nullptr;
  /// A sentence about an input's options that its user should hear before a live run, or nothing.
  std::optional<std::string> (*advise)(const FeedOptions& options) = nullptr;
  /// Null if it has none. If not, its decoder is a SnapshotDecoder.
  const SnapshotService* snapshots = nullptr;
  /// Null if its captures cannot be cut. If not, its transport has a `join`.
  std::unique_ptr<Cutter> (*make_cutter)(const FeedOptions& options) = nullptr;
  /// Whether a message says that its channel's day is over. Null if the feed has none such.
  bool (*is_close)(std::string_view message) = nullptr;
  /// MoldUDP64 carries many feeds, so each says which of its messages are not distinctive.
  bool (*is_common)(std::string_view message) = nullptr;
  FeedKind kind = FeedKind::direct;
  /// Whether a message that it knows has a time close to `received`. That decides among protocols
  /// which all have this test, and whose messages differ only in how they write the time.
  bool (*is_timely)(std::string_view message, std::int64_t received) = nullptr;
};

/// A feed that cannot be read, and that shares its transport and some messages with one that can.
struct LookAlike {
  std::string_view name;  ///< As it would stand in a sentence.
  const Transport* transport;
  bool (*knows)(std::string_view message);
  std::string_view advice;  ///< A sentence that says where else its trades can be had.
};

extern const Transport mold_udp64;

}  // namespace tapeline::feeds
