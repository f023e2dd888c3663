#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <tapeline/core/loss.hpp>
#include <tapeline/core/output.hpp>
#include <tapeline/core/status.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/input_reader.hpp"
#include "feeds/io/input/live_memory.hpp"
#include "feeds/io/input/postponed.hpp"
#include "feeds/io/input/relayed_quotes.hpp"
#include "feeds/io/input/stream_end.hpp"
#include "feeds/io/input/trade_schema.hpp"

namespace tapeline::feeds {

class BookKeeper;
struct RecordedFeed;

/// Trades that have been decoded and not yet read. It allocates only to grow past its largest size.
class TradeQueue {
 public:
  void push(const Trade& trade) {
    ++given_;
    if (shortcut_ != nullptr && trades_.empty() &&
        trade.ts_event <= after(trade.ts_recv, most_ahead_) && shortcut_->room() > 0) {
      shortcut_->emit(trade);
      if (std::exchange(follows_lull_, false)) {
        shortcut_->send_now();
      }
    } else {
      trades_.push_back(trade);
    }
  }

  void push(std::span<const Trade> trades) {
    if (shortcut_ != nullptr) {
      std::ranges::for_each(trades, [this](const Trade& trade) { push(trade); });
      return;
    }
    given_ += trades.size();
    trades_.insert(trades_.end(), trades.begin(), trades.end());
  }

  /// From now on a trade goes straight to `output`, unless that is null or full, another waits, or
  /// its time is more than `most_ahead` past its receive time. The first after a lull does not
  /// even wait for the rest of its packet.
  void set_shortcut(Output<Trade>* output, std::int64_t most_ahead = 0,
                    bool follows_lull = false) noexcept {
    follows_lull_ = follows_lull;
    shortcut_ = output;
    most_ahead_ = most_ahead;
  }
  void reserve(std::size_t trades) { trades_.reserve(trades); }

  /// How many it has ever been given.
  [[nodiscard]] std::uint64_t given() const noexcept { return given_; }
  [[nodiscard]] std::span<const Trade> waiting() const noexcept {
    return std::span(trades_).subspan(taken_);
  }
  /// Moves the oldest to the front of `out`, and returns how many.
  std::size_t take(std::span<Trade> out) noexcept;
  void drop(std::size_t oldest) noexcept {
    taken_ += oldest;
    if (taken_ == trades_.size()) {
      clear();
    }
  }
  void clear() noexcept {
    trades_.clear();
    taken_ = 0;
  }

 private:
  std::vector<Trade> trades_;
  std::size_t taken_ = 0;
  std::uint64_t given_ = 0;
  Output<Trade>* shortcut_ = nullptr;
  std::int64_t most_ahead_ = 0;
  bool follows_lull_ = false;
};

/// Where a decoder puts what it finds in one stream. It applies the input's options and the run's
/// selection, and keeps the stream's part of the ledger. Each message that bears a trade must end
/// in emit(), filter() or reject().
class TradeOutlet : public OutletBase {
 public:
  /// All three must outlive it. `stream` tells apart the streams of one input.
  TradeOutlet(FeedInput& input, const TradeSchema& schema, TradeQueue& queue,
              std::uint32_t stream = 0);
  TradeOutlet(const TradeOutlet&) = delete;
  TradeOutlet& operator=(const TradeOutlet&) = delete;
  ~TradeOutlet();

  [[nodiscard]] const TradeSchema& schema() const noexcept { return *schema_; }
  /// Null unless the run wants more than trades.
  [[nodiscard]] BookKeeper* books();
  [[nodiscard]] FeedInput& input() const noexcept { return *input_; }
  /// As FeedStream's.
  [[nodiscard]] std::pmr::memory_resource* memory() noexcept { return memory_.resource(); }
  [[nodiscard]] const FeedOptions& options() const noexcept { return input_->options; }

  /// As FeedStream's. Bytes that are not UTF-8 are spelled \xNN.
  [[nodiscard]] std::uint32_t instrument(std::string_view venue, std::string_view symbol);
  [[nodiscard]] std::uint32_t share(std::string_view venue, std::string_view symbol,
                                    std::optional<std::uint64_t> index = {});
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
  void emit(std::span<const Trade> trades);
  /// For the records of its own books, which are of a kind and a symbol that the run wants.
  void emit_own(Trade record);
  /// For a message that looks like a trade and is none, such as a non-printable execution.
  void filter(std::uint64_t count = 1) noexcept { tally_.filtered += count; }
  /// For a message that cannot be decoded. `offset` is that of the message or its packet in
  /// `origin`. It goes to the error port, or is a loss if there is none. `cause` ends in a stop.
  [[gnu::cold]] void reject(FeedInput& origin, std::uint64_t offset, std::string_view cause,
                            std::string_view message);

  /// As a Findings', for the input.
  void note(std::string sentence) const;
  void loss(std::string sentence) const;
  /// From now on those and the rejects go through `postponed`, which must outlive it.
  void tell_through(Postponed& postponed) noexcept { postponed_ = &postponed; }

  /// The stream's later trades are not before this.
  [[nodiscard]] std::int64_t progress() const noexcept;
  /// The latest of that and the time of its last record, before any clock_offset.
  [[nodiscard]] std::int64_t reached() const noexcept;
  /// Later trades are numbered in this session, whose name is all nulls if the transport has none.
  void start_session(const Frame::Session& name);
  /// Two feeds of a venue may give their sessions one name, so the feed is part of the channel.
  void set_feed(std::string_view feed);
  /// For a file that holds several streams: the instruments that are numbered next are of this one.
  void select_stream(std::uint32_t stream, FeedKind kind = FeedKind::direct) noexcept {
    stream_ = stream;
    channel_.kind = kind;
  }
  /// Flags the next record of each kind that is kept, and does what lose_track() does.
  void flag_gap();
  /// Trades numbered below `live_from` are flagged `replayed`, and the books give nothing for the
  /// messages below `recorded_below`. With 0 for both it has caught up.
  void catch_up(std::uint64_t live_from, std::uint64_t recorded_below);
  /// The trades of those messages are filtered from now on, whatever their names. It may be null.
  void skip_recorded(const RecordedFeed* feed) noexcept;
  /// When the recordings end, if this message is being caught up on from there.
  [[nodiscard]] std::optional<std::int64_t> outage_began(std::uint64_t message) const noexcept;
  /// Makes the stream's quotes stale.
  void lose_track();
  /// They are stale while it is silent, and whole again if it goes on with nothing missed.
  void set_silent(bool is_silent);
  /// For a stream that would have gone on if its venue had: the NBBO must do without its quotes.
  /// A sorter is given the news at `sorted_at`, which may be up to the usual silence after `end`.
  void end_quotes(StreamEnd end, const StreamEnd& sorted_at);
  void end_quotes() { end_quotes(end_if_heard({}), end_if_heard({})); }
  /// `heard` is when its last packet came, after any clock_offset.
  [[nodiscard]] StreamEnd end_if_heard(std::optional<std::int64_t> heard) const noexcept;

  [[nodiscard]] bool wants_statuses() const noexcept {
    return schema_->statuses != nullptr || schema_->keeps_statuses_in_place;
  }
  [[nodiscard]] bool wants_losses() const noexcept {
    return schema_->losses != Losses::left_out || wants_statuses();
  }
  /// A loss also joins the trades, as a record. The time is before any clock_offset.
  void report(Status status, std::uint32_t occurrence = 0);
  /// The same for one that was recorded or published with the trades, which the input then owns.
  void relay(const Status& status);
  /// After the last trade: gives the losses that were waiting for another.
  void finish(std::optional<std::int64_t> heard = {});
  /// Notes whether a symbol trades, and returns whether that is news that anybody wants.
  [[nodiscard]] bool changes_halt(std::uint64_t key, bool halted) {
    return wants_statuses() && (halted ? halted_.insert(key).second : halted_.erase(key) > 0);
  }

  /// Whether the trade's instrument and conditions can be ones that this has given out.
  [[nodiscard]] bool has_numbered(const Trade& trade) const noexcept;

  [[nodiscard]] const Tally& tally() const noexcept { return tally_; }
  /// Counts of the trades that were kept, and lack something. A cancel needs no price.
  struct Incomplete {
    std::uint64_t unpriced = 0;
    std::uint64_t unnamed = 0;
  };
  [[nodiscard]] const Incomplete& incomplete() const noexcept { return incomplete_; }

 private:
  [[nodiscard]] std::uint32_t listed(std::string_view venue, std::string_view symbol,
                                     std::optional<std::uint64_t> index);
  void tell(std::function<void()> remark) const;
  void name_channel();
  void prepare(Trade& trade);
  void keep(Trade& trade);
  void tell_end(RecordTag tag, const StreamEnd& end, const StreamEnd& sorted_at);
  void give_waiting_losses(const Trade& neighbour);
  [[nodiscard]] std::uint32_t in_this_session(std::uint32_t instrument) {
    return instrument < earlier_sessions_below_ ? renumbered(instrument) : instrument;
  }
  [[nodiscard, gnu::cold]] std::uint32_t renumbered(std::uint32_t instrument);
  [[nodiscard, gnu::cold]] bool is_recorded(const Trade& trade);
  [[nodiscard]] bool is_wanted(const Trade& trade);
  [[nodiscard]] std::int64_t corrected(std::int64_t time) const;

  FeedInput* input_;
  const TradeSchema* schema_;
  TradeQueue* queue_;
  Postponed* postponed_ = nullptr;
  std::uint32_t stream_;
  StreamMemory memory_;
  Frame::Session session_{};
  std::string_view feed_;
  FeedChannel channel_{.kind = FeedKind::direct};
  // A decoder may keep an instrument's number from one session to the next.
  std::uint32_t numbered_from_ = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t numbered_below_ = 0;
  std::uint32_t earlier_sessions_below_ = 0;
  std::pmr::unordered_map<std::uint32_t, std::uint32_t> renumbered_;
  std::uint16_t highest_conditions_ = 0;
  Tally tally_;
  Incomplete incomplete_;
  std::uint64_t unnamed_left_out_ = 0;
  std::int64_t last_filtered_ = no_progress;  // The time of the last record that was.
  std::uint64_t replayed_below_ = 0;
  std::uint64_t received_through_ = 0;  // By an earlier run, while this one catches up.
  std::int64_t recorded_until_;
  std::uint64_t recorded_below_ = 0;
  const RecordedFeed* recorded_ = nullptr;
  unsigned gaps_due_ = 0;        // A bit for each tag.
  Trade last_ = no_neighbour();  // Only its times and its instrument are kept up to date.
  std::vector<std::pair<Status, std::uint32_t>> waiting_losses_;
  // How often each relayed loss has come, by its subject, its time and its first number.
  std::pmr::map<std::tuple<std::uint32_t, std::int64_t, std::uint64_t>, std::uint32_t> occurrences_;
  std::pmr::unordered_set<std::uint64_t> halted_;
  std::unique_ptr<BookKeeper> books_;
  std::optional<RelayedQuotes> relayed_quotes_;
  bool has_left_out_quotes_ = false;
  bool has_ineligible_sides_ = false;
  bool has_told_end_ = false;
};

}  // namespace tapeline::feeds
