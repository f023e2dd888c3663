#include <optional>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/venues/itch/depth.hpp"
#include "feeds/venues/itch/file_framing.hpp"
#include "feeds/venues/itch/time_and_sales.hpp"
#include "feeds/venues/itch/venue.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"

namespace tapeline::feeds {
namespace itch {
namespace {

using nasdaq::itch_lengths;

/// A trade's `seq` is the position of its message among those that could be read.
class DayFile final : public BinaryFeed {
 public:
  explicit DayFile(const FileSetup& setup)
      : BinaryFeed(setup), guard_(nasdaq::Feed::itch), date_(outlet()), sales_(outlet(), date_) {
    if (outlet().books() != nullptr) {
      depth_.emplace(outlet());
    }
  }

 private:
  friend class tapeline::FeedPacket;

  enum class Day : std::uint8_t { unannounced, open, ended };

  /// Enough messages to cover a fetch from main memory.
  static constexpr int prefetch_distance = 24;

  std::size_t decode(std::string_view bytes, std::uint64_t offset) override {
    return read_pieces(bytes, offset, false);
  }

  void finish(std::string_view rest, std::uint64_t offset) override {
    read_pieces(rest, offset, true);
    if (damage_) {
      report_damage(fmt::format("the last {} bytes hold no message and were left out",
                                offset + rest.size() - *damage_));
    }
    if (unknown_ > 0 && unknown_ == position_) {
      input().findings.loss(
          "none of its messages is of ITCH 5.0, so it gave no trades. Leave it out, or pass "
          "<<allow-loss>>.");
    }
    if (day_ == Day::open) {
      input().findings.note(
          "it starts a day but lacks the message that ends one, so it may be cut off. Check its "
          "size against the original's.");
    }
    sales_.finish();
    if (depth_ && outlet().tally().taken > 0) {
      date_.follow(last_time_, arrival_at(offset));
      outlet().promised = std::max(outlet().promised, date_.instant().value_or(outlet().promised));
      outlet().end_quotes();
    }
  }

  std::size_t read_pieces(std::string_view bytes, std::uint64_t offset, bool ended) try {
    std::size_t used = 0;
    for (bool goes_on = true; goes_on && used < bytes.size();) {
      if (damage_) {
        used += skip_damage(bytes.substr(used), offset + used, ended);
        goes_on = !damage_;
        continue;
      }
      if (offset + used == 0 && bytes.size() > prefix_size) {
        check_version(bytes);
        learn_framing(bytes);
      }
      used += depth_ ? read_usual<true>(bytes.substr(used), offset + used)
                     : read_usual<false>(bytes.substr(used), offset + used);
      if (used < bytes.size()) {
        const std::size_t size = read_unusual(bytes.substr(used), offset + used, ended);
        used += size;
        goes_on = size > 0;
      }
    }
    return used;
  } catch (const TooManyOrders&) {
    throw TooManyOrders::at(input(), offset);
  }

  /// The hot loop: whole messages of a known type and its exact length.
  template <bool keeps_books>
  std::size_t read_usual(std::string_view bytes, std::uint64_t offset) {
    const char* const begin = bytes.data();
    // It may run astray after an unusual message, but the loop ends there anyway.
    std::size_t ahead = 0;
    const auto look_ahead = [&] {
      if (ahead + prefix_size + DayState::prefetch_reach <= bytes.size()) [[likely]] {
        const std::string_view message(begin + ahead + prefix_size, DayState::prefetch_reach);
        state_.prefetch(message);
        if constexpr (keeps_books) {
          depth_->prefetch(message);
        }
        ahead += prefix_size + itch_lengths[message[0]];
      }
    };
    for (int step = 0; step < prefetch_distance; ++step) {
      look_ahead();
    }

    const std::size_t prefix_mask = prefix_mask_;
    std::uint64_t position = position_;
    std::size_t at = 0;
    while (at + prefix_size < bytes.size()) {
      const char* const message = begin + at + prefix_size;
      const std::size_t length = itch_lengths[message[0]];
      if (length == 0 || wire::big<std::uint16_t>(begin + at) != (length & prefix_mask) ||
          at + prefix_size + length > bytes.size()) [[unlikely]] {
        break;
      }
      look_ahead();
      ++position;
      if constexpr (keeps_books) {
        position_ = position;
        read_with_books({message, length}, offset + at);
      } else if (!state_.apply_order({message, length})) {
        position_ = position;
        read_message({message, length}, offset + at);
      }
      at += prefix_size + length;
    }
    position_ = position;
    return at;
  }

  /// Returns how many bytes it used, which is 0 if it needs more.
  std::size_t read_unusual(std::string_view bytes, std::uint64_t offset, bool ended) {
    const Piece piece = examine(bytes, ended);
    switch (piece.kind) {
      case Piece::Kind::message:
        learn_framing(bytes);
        check_feed(bytes.substr(prefix_size, piece.size - prefix_size), offset);
        ++position_;
        read_any(bytes.substr(prefix_size, piece.size - prefix_size), offset);
        return piece.size;
      case Piece::Kind::end_of_session:
        follows_end_ = position_ > 0;
        return piece.size;
      case Piece::Kind::cut_off:
        input().findings.cut_off(offset, "message");
        return bytes.size();
      case Piece::Kind::damage:
        damage_ = offset;
        follows_end_ = false;  // Those zeros may have been the start of the damage.
        return 1;
      case Piece::Kind::needs_more:
        break;
    }
    return 0;
  }

  void check_version(std::string_view head) {
    if (recognise_night_file(head, /*ended=*/true) == Likeness::yes) {
      throw FeedError(input().name,
                      "it holds messages of ITCH 5.2 or TotalView Plus, and only ITCH 5.0 can be "
                      "read as a day file. Give a packet capture of the feed in its place.");
    }
  }

  /// Once the file has named a stock, a message of another feed's shape is one that has grown.
  void check_feed(std::string_view message, std::uint64_t offset) {
    unknown_ += itch_lengths[message[0]] == 0 ? 1U : 0U;
    const std::string_view other = nasdaq::other_feed_with(nasdaq::Feed::itch, message);
    if (!other.empty() && state_.symbols.empty()) {
      throw FeedError(input().name, at_byte(offset),
                      fmt::format("a message of type {} and {} bytes belongs to {}. Only ITCH 5.0 "
                                  "can be read as a day file, so leave this one out.",
                                  message[0], message.size(), other));
    }
  }

  void read_any(std::string_view message, std::uint64_t offset) {
    const std::size_t least = itch_lengths[message[0]];
    const bool is_for_books = depth_ && least != 0 && message.size() >= least;
    is_for_books ? read_with_books(message, offset) : read_message(message, offset);
  }

  [[gnu::always_inline]] void read_with_books(std::string_view message, std::uint64_t offset) {
    // A file that does not open its day lacks the orders from before its start.
    if (position_ == 1 && !is_event(message, 'O')) [[unlikely]] {
      outlet().lose_track();
    }
    Depth& depth = *depth_;  // NOLINT(bugprone-unchecked-optional-access): its callers have looked
    const bool has_news = depth.apply(message, state_);
    last_time_ = time_of(message);
    if (!state_.apply_order(message)) {
      read_message(message, offset);
    }
    if (has_news) {
      date_.follow(time_of(message), arrival_at(offset));
      depth.complete(date_, [this](std::int64_t instant) {
        return EventTime{.ts_event = instant, .seq = position_};
      });
    }
  }

  [[nodiscard]] Arrival arrival_at(std::uint64_t offset) const noexcept {
    return {.timed = false, .input = &input(), .offset = offset};
  }

  [[gnu::noinline]] void read_message(std::string_view message, std::uint64_t offset) {
    const Delivery delivery{
        .messages = {&message, 1}, .sequence = position_, .arrival = arrival_at(offset)};
    FeedPacket(delivery, outlet()).give_to(*this);
  }

  void decode(const FeedMessage& source) {
    const std::string_view message = source.bytes();
    if (!guard_.admits(source) || state_.apply_order(message)) {
      return;
    }
    // Only a day's first message has the event O, and only its last has C.
    const char event = message[0] == 'S' ? message[11] : ' ';
    const bool has_begun =
        day_ == Day::open || !state_.symbols.empty() || outlet().tally().taken > 0;
    if (follows_end_ || day_ == Day::ended || (event == 'O' && has_begun)) {
      refuse_joined(source.arrival().offset);
    }
    if (event == 'O' || event == 'C') {
      day_ = event == 'O' ? Day::open : Day::ended;
    }
    date_.follow(time_of(message), source.arrival());
    sales_.apply(source, state_);
  }

  std::size_t skip_damage(std::string_view bytes, std::uint64_t offset, bool ended) {
    std::size_t at = 0;
    Likeness resumes = Likeness::no;
    while (at < bytes.size() && (resumes = resumes_at(bytes.substr(at), ended)) == Likeness::no) {
      ++at;
    }
    if (resumes == Likeness::yes) {
      report_damage(fmt::format("{} bytes were left out, up to the next messages at byte {}",
                                offset + at - *damage_, offset + at));
      learn_framing(bytes.substr(at));
      outlet().flag_gap();
      damage_.reset();
    }
    return at;
  }

  void learn_framing(std::string_view bytes) noexcept {
    prefix_mask_ = wire::big<std::uint16_t>(bytes, 0) == 0 ? 0 : ~std::size_t{0};
  }

  void report_damage(std::string_view effect) const {
    input().findings.loss(at_byte(*damage_),
                          fmt::format("the file is damaged, so {}. The message before them may be "
                                      "wrong too. Copy the file again, or pass <<allow-loss>>.",
                                      effect));
  }

  /// The date and the venue come from the input's name and options, which tell of one day only.
  [[noreturn]] void refuse_joined(std::uint64_t offset) const {
    throw FeedError(input().name, at_byte(offset),
                    "another session begins here, and ITCH gives neither its date nor its venue. "
                    "Give each day file as an input of its own.");
  }

  nasdaq::DialectGuard guard_;
  TradingDate date_;
  TimeAndSales sales_;
  DayState state_;
  std::optional<Depth> depth_;
  std::uint64_t last_time_ = 0;  // Of day. It is kept only with the books.
  std::uint64_t position_ = 0;
  std::uint64_t unknown_ = 0;  ///< Messages of a type that ITCH does not have.
  Day day_ = Day::unannounced;
  bool follows_end_ = false;                   ///< The zeros that end a session have come.
  std::size_t prefix_mask_ = ~std::size_t{0};  ///< 0 while every prefix is.
  std::optional<std::uint64_t> damage_;        ///< Where the bytes being skipped began.
};

}  // namespace
}  // namespace itch

const FileFormat itch_file{
    .feed = "itch",
    .description = "ITCH 5.0 day file",
    .recognise = itch::recognise_day_file,
    .open = [](const FileSetup& setup) -> std::unique_ptr<InputReader<Trade>> {
      return std::make_unique<itch::DayFile>(setup);
    }};

}  // namespace tapeline::feeds
