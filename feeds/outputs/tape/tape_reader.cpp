#include "feeds/outputs/tape/tape_reader.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/recording_order.hpp"
#include "feeds/outputs/tape/block_header.hpp"
#include "feeds/outputs/tape/continuity.hpp"
#include "feeds/outputs/tape/joined_tapes.hpp"
#include "feeds/outputs/tape/record_decoder.hpp"

namespace tapeline::feeds {
namespace {

using tape::BlockHeader;

/// How far it is to the next place, after the first, where a block could begin.
std::size_t distance_to_magic(std::string_view bytes) noexcept {
  std::size_t at = 0;
  do {
    at = bytes.find(tape::magic.front(), at + 1);
  } while (at != std::string_view::npos &&
           likeness_to(tape::magic, bytes.substr(at)) == Likeness::no);
  return std::min(at, bytes.size());
}

/// A block gives all of its trades or none.
class TapeReader final : public BinaryFeed {
 public:
  explicit TapeReader(const FileSetup& setup)
      : BinaryFeed(setup),
        schema_(setup.schema),
        continuity_(*setup.input),
        decoder_({[this](std::string_view venue, std::string_view symbol, FeedChannel channel) {
                    return outlet().recorded(venue, symbol, channel);
                  },
                  [this](std::string_view text) { return outlet().exact_conditions(text); }}) {
    await_header();
  }

  /// Whether a second tape with trades has begun.
  [[nodiscard]] bool has_met_another_tape() const noexcept { return tape_ > 0; }

 private:
  std::size_t decode(std::string_view bytes, std::uint64_t offset) override {
    refuse_later_versions(bytes, offset);
    if (bytes.size() < BlockHeader::size) {
      await_header();
      return 0;
    }
    if (const std::optional<BlockHeader> header = BlockHeader::read(bytes)) {
      const std::string_view payload = bytes.substr(BlockHeader::size, header->payload_size);
      if (payload.size() < header->payload_size) {
        step_over(*header, offset);
        return 0;
      }
      if (tape::checksum(payload) == header->payload_checksum &&
          take_block(*header, payload, offset)) {
        continuity_.sound_block(*header, offset);
        return BlockHeader::size + payload.size();
      }
    }
    // Even a sound header's size cannot be trusted: another tape may follow a block that was cut.
    continuity_.no_block(offset, false);
    outlet().lose_track();
    return distance_to_magic(bytes);
  }

  // A block that was cut can promise more bytes than the whole of a tape that follows it.
  void finish(std::string_view rest, std::uint64_t offset) override {
    seeks_from_ = std::numeric_limits<std::uint64_t>::max();
    while (!rest.empty()) {
      std::size_t used = decode(rest, offset);
      if (used == 0) {
        continuity_.no_block(offset, likeness_to(tape::magic, rest) != Likeness::no);
        used = distance_to_magic(rest);
      }
      rest.remove_prefix(used);
      offset += used;
    }
    if (continuity_.is_inside_a_tape()) {
      outlet().lose_track();
    }
    continuity_.end(offset);
  }

  /// It may show that its block need not be read.
  void await_header() noexcept {
    if (schema_->selection.from || schema_->selection.to) {
      read_only(BlockHeader::size);
    }
  }

  /// Seeks past the blocks from this one on that hold nothing of use. Only the next header can show
  /// that a block is whole, so one that lacks that is read after all.
  void step_over(BlockHeader header, std::uint64_t offset) {
    if (offset < seeks_from_ || !is_of_no_use(header)) {
      return;
    }
    while (is_of_no_use(header)) {
      const std::uint64_t end = offset + BlockHeader::size + header.payload_size;
      const std::string_view after = seek(end, BlockHeader::size).value_or("");
      const std::optional<BlockHeader> next =
          after.size() < BlockHeader::size ? std::nullopt : BlockHeader::read(after);
      if (!next || !next->follows(header)) {
        break;
      }
      follow_tapes(header);
      outlet().filter(header.trades);
      continuity_.before_block(header, offset);
      input().recordings.current().is_skimmed = true;
      continuity_.sound_block(header, offset);
      header = *next;
      offset = end;
    }
    seeks_from_ = offset + 1;
    static_cast<void>(seek(offset, 0));
    read_only(BlockHeader::size + header.payload_size + BlockHeader::size);
  }

  [[nodiscard]] bool is_of_no_use(const BlockHeader& header) noexcept {
    constexpr std::size_t least_worth_a_seek = 4096;
    return header.payload_size >= least_worth_a_seek && is_outside_selection(header) &&
           !(header.may_have_statuses && outlet().wants_losses());
  }

  void refuse_later_versions(std::string_view bytes, std::uint64_t offset) const {
    if (const unsigned found = tape::version_of(bytes).value_or(0); found > tape::latest_version) {
      throw FeedError(
          input().name, at_byte(offset),
          fmt::format("the tape is of version {}, and this release reads only up to version "
                      "{}. Upgrade Tapeline.",
                      found, tape::latest_version));
    }
  }

  bool take_block(const BlockHeader& header, std::string_view payload, std::uint64_t offset) {
    follow_tapes(header);
    const bool is_skipped = is_outside_selection(header);
    // A loss counts wherever it lies, and a halt from before the selection may still be in force.
    const bool is_sound =
        is_skipped ? decoder_.decode_statuses(outlet().wants_losses() ? payload : "").has_value()
                   : decoder_.decode(payload) == header.records &&
                         decoder_.trades().size() == header.trades;
    if (!is_sound) {
      return false;
    }
    continuity_.before_block(header, offset);
    outlet().filter(is_skipped ? header.trades : 0);
    std::size_t given = 0;
    for (std::size_t status = 0; status < decoder_.statuses().size(); ++status) {
      const std::size_t place = decoder_.place_of(status);
      emit(decoder_.trades().subspan(given, place - given));
      given = place;
      outlet().relay(decoder_.statuses()[status]);
    }
    emit(decoder_.trades().subspan(given));
    return true;
  }

  void emit(std::span<const Trade> trades) {
    if (schema_->keeps_recorded_order) {
      std::ranges::for_each(trades, [this](const Trade& trade) { require_order_of_tapes(trade); });
    }
    const auto follows_on = [this](const Trade& trade) {
      return schema_->recording_order->admits(trade, input().number);
    };
    if (schema_->recording_order != nullptr && !std::ranges::all_of(trades, follows_on)) {
      throw FeedError(input().name,
                      "it goes back before the end of an earlier file, so these are not one "
                      "recording. To merge them with each trade once, put * in place of {n}.");
    }
    outlet().emit(trades);
  }

  // Each of the tapes that were joined is a stream, as it would be in a file of its own.
  void follow_tapes(const BlockHeader& header) {
    if (!continuity_.expects(header)) {
      outlet().lose_track();
    }
    has_ended_ = has_ended_ || header.blocks_before == 0;
    if (header.trades > 0) {
      if (std::exchange(has_ended_, false) && has_trades_ && !header.is_later_loop) {
        outlet().select_stream(++tape_);
        decoder_.forget_instruments();
        earlier_tapes_reached_ = reached_;
      }
      has_trades_ = true;
    }
    has_ended_ = has_ended_ || header.is_end;
  }

  void require_order_of_tapes(const Trade& trade) {
    if (trade.has(TradeFlag::late) || trade.has(TradeFlag::bad_time)) {
      return;
    }
    if (trade.ts_event < earlier_tapes_reached_) {
      throw FeedError(
          input().name,
          fmt::format(
              "it holds several tapes, and tape {} has trades from before the end of an earlier "
              "one. A pipe cannot be read twice, so pass <<sort>>, or name the files.",
              tape_ + 1));
    }
    reached_ = std::max(reached_, trade.ts_event);
  }

  // A block that the outlet would refuse is decoded, so that the refusal is not missed.
  [[nodiscard]] bool is_outside_selection(const BlockHeader& header) const noexcept {
    const bool by_recv = schema_->key == &Trade::ts_recv;
    tape::TimeRange times = by_recv ? header.ts_recv : header.ts_event;
    const std::int64_t correction = input().options.clock_offset;
    if (((by_recv || schema_->needs_ts_recv) && header.lacks_ts_recv) ||
        __builtin_add_overflow(times.least, correction, &times.least) ||
        __builtin_add_overflow(times.greatest, correction, &times.greatest)) {
      return false;
    }
    const Selection<std::int64_t>& selection = schema_->selection;
    // The NBBO at the start of a selection is made of quotes from before it.
    return (selection.from && !schema_->needs_nbbo() && times.greatest < *selection.from) ||
           (selection.to && times.least >= *selection.to);
  }

  const TradeSchema* schema_;
  tape::Continuity continuity_;
  tape::RecordDecoder decoder_;
  std::uint64_t seeks_from_ = 0;  // A block before this offset is read.
  std::uint32_t tape_ = 0;
  bool has_trades_ = false;
  bool has_ended_ = false;  // The tape of the last trade has.
  std::int64_t reached_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t earlier_tapes_reached_ = reached_;
};

Likeness recognise(std::string_view head, bool ended) {
  const Likeness likeness = likeness_to(tape::magic, head);
  if (likeness == Likeness::needs_more && ended) {
    return head.empty() ? Likeness::no : Likeness::yes;  // It was cut off inside its first bytes.
  }
  return likeness;
}

std::unique_ptr<InputReader<Trade>> open_tape(const FileSetup& setup) {
  return std::make_unique<TapeReader>(setup);
}

}  // namespace

bool holds_joined_tapes(FeedInput& input, ByteWindow& bytes) {
  NameTable names;
  // With nothing selected, blocks are stepped over.
  const TradeSchema schema{.names = &names,
                           .selection = {.to = std::numeric_limits<std::int64_t>::min()}};
  TapeReader reader({&input, &bytes, &schema});
  std::array<Trade, 1> none;
  static_cast<void>(reader.read(none));
  return reader.has_met_another_tape();
}

const FileFormat tape_file{"tape", "Tapeline tape", recognise, open_tape};

}  // namespace tapeline::feeds
