#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <tapeline/core/loss.hpp>
#include <tapeline/core/status.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/input_reader.hpp"
#include "feeds/io/input/trade_schema.hpp"

namespace tapeline::feeds {

/// Trades that have been decoded and not yet read. It allocates only to grow past its largest size.
class TradeQueue {
 public:
  void push(const Trade& trade) { trades_.push_back(trade); }
  [[nodiscard]] std::span<const Trade> waiting() const noexcept {
    return std::span(trades_).subspan(given_);
  }
  /// Moves the oldest to the front of `out`, and returns how many.
  std::size_t take(std::span<Trade> out) noexcept;
  void drop(std::size_t oldest) noexcept {
    given_ += oldest;
    if (given_ == trades_.size()) {
      clear();
    }
  }
  void clear() noexcept {
    trades_.clear();
    given_ = 0;
  }

 private:
  std::vector<Trade> trades_;
  std::size_t given_ = 0;
};

/// The numbers of a NameTable that one decoder was given. Any other would name the wrong thing.
class GivenNumbers {
 public:
  template <class Number>
  Number add(Number number) {
    given_.resize(std::max<std::size_t>(given_.size(), number + 1U));
    given_[number] = true;
    return number;
  }
  [[nodiscard]] bool has(std::size_t number) const noexcept {
    return number < given_.size() && given_[number];
  }

 private:
  std::vector<bool> given_;
};

/// Where a decoder puts what it finds in one stream. It applies the input's options and the run's
/// selection, and keeps the stream's part of the ledger. Each message that bears a trade must end
/// in emit(), filter() or reject().
class TradeOutlet {
 public:
  /// All three must outlive it. `stream` tells apart the streams of one input.
  TradeOutlet(FeedInput& input, const TradeSchema& schema, TradeQueue& queue,
              std::uint32_t stream = 0) noexcept
      : input_(&input), schema_(&schema), queue_(&queue), stream_(stream) {}

  [[nodiscard]] FeedInput& input() const noexcept { return *input_; }
  [[nodiscard]] const FeedOptions& options() const noexcept { return input_->options; }

  /// Numbers for a Trade. They take a lock, so keep what they return. Bytes that are not UTF-8 are
  /// spelled \xNN. `venue` gives way to the input's own, and is empty if the feed does not say.
  [[nodiscard]] std::uint32_t instrument(std::string_view venue, std::string_view symbol);
  /// The same for a US share, which gets Nasdaq's spelling unless native symbols are wanted.
  /// `index` is the venue's number for it, which a feed whose sessions have no names should give.
  [[nodiscard]] std::uint32_t share(std::string_view venue, std::string_view symbol,
                                    std::optional<std::uint64_t> index = {});
  /// `#` and the venue's index. Its trades must be flagged no_symbol.
  [[nodiscard]] std::uint32_t unnamed(std::string_view venue, std::uint64_t index);
  /// For a trade that was recorded or relayed, and so keeps the channel that it had.
  [[nodiscard]] std::uint32_t recorded(std::string_view venue, std::string_view symbol,
                                       FeedChannel channel) const;
  /// Spaces at either end are dropped.
  [[nodiscard]] std::uint16_t conditions(std::string_view text);
  /// For those that were recorded, which keep them.
  [[nodiscard]] std::uint16_t exact_conditions(std::string_view text);

  /// A field that is not known must be 0.
  void emit(Trade trade);
  /// For a message that looks like a trade and is none, such as a non-printable execution.
  void filter() noexcept { ++tally_.filtered; }
  /// For a message that cannot be decoded. `offset` is that of the message or its packet in
  /// `origin`. It goes to the error port, or is a loss if there is none. `cause` ends in a stop.
  [[gnu::cold]] void reject(FeedInput& origin, std::uint64_t offset, std::string_view cause,
                            std::string_view message);

  /// Promises that the stream's later trades are not before `ts_event`.
  void advance(std::int64_t ts_event) noexcept { progress_ = ts_event; }
  /// The latest such promise.
  [[nodiscard]] std::int64_t progress() const noexcept;
  /// Later trades are numbered in this session, whose name is all nulls if the transport has none.
  void start_session(const Frame::Session& name);
  /// Two feeds of a venue may give their sessions one name, so the feed is part of the channel.
  void set_feed(std::string_view feed);
  /// For a file that holds several streams: the instruments that are numbered next are of this one.
  void select_stream(std::uint32_t stream, FeedKind kind = FeedKind::direct) noexcept {
    stream_ = stream;
    channel_.kind = kind;
  }
  /// Flags the next trade that is kept.
  void flag_gap() noexcept { gap_due_ = true; }

  [[nodiscard]] bool wants_statuses() const noexcept { return schema_->statuses != nullptr; }
  [[nodiscard]] bool wants_losses() const noexcept {
    return schema_->losses != Losses::left_out || wants_statuses();
  }
  /// A loss also joins the trades, as a record. The time is before any clock_offset.
  void report(Status status, std::uint32_t occurrence = 0);
  /// The same for one that was recorded or published with the trades, which the input then owns.
  void relay(const Status& status);
  /// After the last trade: gives the losses that were waiting for another.
  void finish();
  /// For a venue's word on whether a symbol trades, which most send for every symbol each morning.
  /// Only a change is reported. `key` is the decoder's own for the symbol, and `instrument_of` is
  /// called only then.
  void set_halted(std::uint64_t key, bool halted, std::int64_t received, std::string_view reason,
                  const auto& instrument_of) {
    if (wants_statuses() && (halted ? halted_.insert(key).second : halted_.erase(key) > 0)) {
      report({.ts_recv = received,
              .instrument = instrument_of(),
              .reason = conditions(reason),
              .kind = halted ? StatusKind::halt : StatusKind::resume});
    }
  }

  [[nodiscard]] const Tally& tally() const noexcept { return tally_; }

  static constexpr std::int64_t no_progress = std::numeric_limits<std::int64_t>::min();

 private:
  friend class tapeline::FeedMessage;

  [[nodiscard]] std::uint32_t listed(std::string_view venue, std::string_view symbol,
                                     std::optional<std::uint64_t> index);
  void name_channel();
  void give_waiting_losses(const Trade& neighbour);
  [[nodiscard]] std::uint32_t in_this_session(std::uint32_t instrument);
  [[nodiscard]] bool is_wanted(const Trade& trade) const;
  [[nodiscard]] std::int64_t corrected(std::int64_t time) const;

  FeedInput* input_;
  const TradeSchema* schema_;
  TradeQueue* queue_;
  std::uint32_t stream_;
  Frame::Session session_{};
  std::string_view feed_;
  FeedChannel channel_{.kind = FeedKind::direct};
  // A decoder may keep an instrument's number from one session to the next.
  std::uint32_t numbered_below_ = 0;
  std::uint32_t earlier_sessions_below_ = 0;
  std::unordered_map<std::uint32_t, std::uint32_t> renumbered_;
  Tally tally_;
  std::int64_t progress_ = no_progress;
  bool gap_due_ = false;
  Trade last_ = no_neighbour();  // Only its times are kept up to date.
  std::vector<std::pair<Status, std::uint32_t>> waiting_losses_;
  // How often each relayed loss has come, by its subject, its time and its first number.
  std::map<std::tuple<std::uint32_t, std::int64_t, std::uint64_t>, std::uint32_t> occurrences_;
  std::unordered_set<std::uint64_t> halted_;
  GivenNumbers given_instruments_;
  GivenNumbers given_conditions_;
};

}  // namespace tapeline::feeds
