#include "feeds/wire/streams/stream_decoder.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/book_keeper.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/snapshot.hpp"

namespace tapeline::feeds {
namespace {

/// A real feed shows what it is within a few packets.
constexpr std::size_t most_packets_in_doubt = 1024;

}  // namespace

StreamDecoder::StreamDecoder(const Transport& transport, const Address& address, FeedInput& input,
                             const TradeSchema& schema, TradeQueue& queue, std::uint32_t stream)
    : transport_(&transport),
      address_(address),
      outlet_(input, schema, queue, stream),
      named_(protocol_named_by(input.options)),
      expected_(named_) {
  if (outlet_.wants_losses()) {
    static_cast<void>(name());  // A live thread then need not take the table's lock at a gap.
  }
  open_inquiry();
  // A file in the options is read now, so that a fault in it is told at the start.
  if (const Protocol* const only = inquiry_ ? inquiry_->candidates.presumed() : named_) {
    adopt(*only);
  }
}

// A decoder tells a message's time by promising it, so it is given one message at a time.
void StreamDecoder::decode(const Delivery& delivery, std::vector<std::int64_t>& event_times) {
  event_times.clear();
  if (inquiry_ && !examine(delivery)) {
    return;
  }
  if (delivery.sent) {
    pass(delivery);
    return;
  }
  Delivery one = delivery;
  for (const std::string_view& message : delivery.messages) {
    one.messages = {&message, 1};
    const std::int64_t before = std::exchange(outlet_.promised, OutletBase::no_progress);
    pass(one);
    if (event_times.emplace_back(outlet_.promised) == OutletBase::no_progress) {
      outlet_.promised = before;
    }
    one.sequence += one.sequence != 0 ? 1 : 0;
  }
}

void StreamDecoder::on_session_start(const Frame::Session& session) {
  close_inquiry();
  open_inquiry();
  has_snapshot_ = false;
  outlet_.start_session(session);
  if (decoder_) {
    decoder_->on_session_start();
  }
  if (BookKeeper* const books = outlet_.books()) {
    // Where sessions have no names, the numbers may start again while the orders stay.
    const bool may_keep_orders = std::exchange(is_in_session_, true) &&
                                 session == Frame::Session{} &&
                                 (books->has_begun() || books->has_lost_track());
    may_keep_orders || std::exchange(has_joined_late_, false) ? books->lose_track()
                                                              : books->start_again();
  }
}

void StreamDecoder::on_session_end() {
  decide();
  if (decoder_) {
    decoder_->on_session_end();
  }
  is_in_session_ = false;
  if (BookKeeper* const books = outlet_.books()) {
    books->forget_orders();
  }
}

void StreamDecoder::on_gap() {
  if (inquiry_ && !inquiry_->held.empty()) {
    inquiry_->held.back().is_before_gap = true;
  } else {
    pass_gap();
  }
}

void StreamDecoder::pass_gap() {
  outlet_.flag_gap();
  if (decoder_) {
    decoder_->on_gap();
  }
}

SnapshotDecoder* StreamDecoder::snapshot_decoder() {
  decide();
  if (is_unreadable()) {
    return nullptr;
  }
  auto* const decoder = dynamic_cast<SnapshotDecoder*>(decoder_.get());
  has_snapshot_ = decoder != nullptr;
  if (decoder == nullptr && protocol_ != nullptr) {
    note_unused_snapshot();
  }
  return decoder;
}

void StreamDecoder::note_unused_snapshot() const {
  outlet_.note(fmt::format(
      "{}: it is {}, so the snapshot, which is of another feed, was not used. Remove snapshot=.",
      address_.text(), protocol_->name));
}

void StreamDecoder::restore(SnapshotDecoder& decoder, const Delivery& delivery) {
  struct Restorer {
    void decode(const FeedMessage& message) const { target->restore(message); }
    SnapshotDecoder* target;
  };
  const Restorer restorer{&decoder};
  FeedPacket(delivery, outlet_).give_to(restorer);
}

std::uint32_t StreamDecoder::name() {
  if (!name_) {
    name_ = outlet_.recorded({}, address_.text(), {});
  }
  return *name_;
}

void StreamDecoder::report(Status loss) {
  has_joined_late_ = has_joined_late_ || loss.kind == StatusKind::late_join;
  if (outlet_.wants_losses()) {
    loss.instrument = name();
    outlet_.report(loss);
  }
}

void StreamDecoder::finish(std::optional<std::int64_t> heard) {
  close_inquiry();
  if (decoder_) {
    decoder_->on_input_end();
  }
  outlet_.finish(heard);
}

void StreamDecoder::open_inquiry() {
  // Only its user knows the messages of a user's own protocol.
  if (named_ == nullptr || !named_->feed.empty()) {
    inquiry_ = Inquiry{FeedCandidates(*transport_, named_)};
  }
}

bool StreamDecoder::examine(const Delivery& delivery) {
  Inquiry& inquiry = *inquiry_;
  inquiry.messages += delivery.messages.size();
  if (inquiry.is_refused) {
    return false;
  }
  FeedCandidates& candidates = inquiry.candidates;
  bool has_known = false;
  for (const std::string_view message : delivery.messages) {
    const bool is_blank = message.empty() || message == transport_->blank;
    const bool is_known = !is_blank && candidates.narrow(message);
    if (is_known) {
      candidates.break_tie(
          message, delivery.arrival.timed ? std::optional(delivery.arrival.time) : std::nullopt);
    }
    has_known = has_known || is_known;
    inquiry.unknown += is_known || is_blank ? 0U : 1U;
  }
  const Protocol* const readable = candidates.presumed();
  const auto would_print = [&](std::string_view message) {
    return !message.empty() && candidates.would_print(message);
  };
  if (!candidates.has_readable()) {
    refuse();
  } else if (has_known && candidates.is_one()) {
    accept(*readable);
    return true;
  } else if (!inquiry.held.empty() || std::ranges::any_of(delivery.messages, would_print)) {
    hold(delivery);
  } else if (readable != nullptr) {
    adopt(*readable);
    return true;
  }
  return false;
}

void StreamDecoder::hold(const Delivery& delivery) {
  HeldPacket packet{delivery, {delivery.messages.begin(), delivery.messages.end()}};
  packet.delivery.messages = {};
  inquiry_->held.push_back(std::move(packet));
  if (inquiry_->held.size() == most_packets_in_doubt) {
    decide();
  }
}

void StreamDecoder::decide() {
  if (!inquiry_ || inquiry_->held.empty()) {
    return;
  }
  if (inquiry_->unknown == 0 && inquiry_->candidates.has(expected_)) {
    accept(*expected_);
  } else {
    refuse();
  }
}

void StreamDecoder::accept(const Protocol& protocol) {
  adopt(protocol);
  expected_ = &protocol;
  const std::vector<HeldPacket> held = std::move(inquiry_->held);
  inquiry_.reset();
  for (const HeldPacket& packet : held) {
    const std::vector<std::string_view> messages(packet.messages.begin(), packet.messages.end());
    Delivery delivery = packet.delivery;
    delivery.messages = messages;
    pass(delivery);
    if (packet.is_before_gap) {
      pass_gap();
    }
  }
}

void StreamDecoder::refuse() {
  inquiry_->is_refused = true;
  inquiry_->held.clear();
  feed_ = {};
}

void StreamDecoder::adopt(const Protocol& protocol) {
  feed_ = protocol.feed;
  outlet_.set_feed(feed_);
  if (protocol_ == &protocol) {
    return;
  }
  if (decoder_) {
    decoder_->on_input_end();
  }
  decoder_ = protocol.make_decoder(outlet_);
  protocol_ = &protocol;
  // A snapshot can come before the first packet, which shows that it was of another version.
  if (std::exchange(has_snapshot_, false)) {
    note_unused_snapshot();
    if (BookKeeper* const books = outlet_.books()) {
      books->start_day(/*saw_opening=*/false);
    }
  }
  if (inquiry_ && inquiry_->unknown > 0) {
    outlet_.note(fmt::format(
        "{}: it was read as {}, after {} messages of no known feed. If that is wrong, add "
        ",feed=NAME to the input.",
        address_.text(), feed_, inquiry_->unknown));
  }
}

std::string StreamDecoder::fault() const {
  const FeedCandidates& candidates = inquiry_->candidates;
  if (!candidates.has_readable()) {
    return "it is " + candidates.names();
  }
  if (inquiry_->unknown == 0) {
    return "it could be " + candidates.names();
  }
  return named_ != nullptr ? fmt::format("it has messages that are not of {}", named_->name)
                           : fmt::format("it has {} messages of no known feed", transport_->name);
}

void StreamDecoder::close_inquiry() {
  decide();
  if (is_unreadable()) {
    const bool has_name = !inquiry_->candidates.has_readable() || inquiry_->unknown == 0;
    outlet_.loss(fmt::format(
        "{}: {}, so no trades were taken from its {} message{}. {} To go without it, pass "
        "<<allow-loss>>, or pick another address of a capture with ,stream=HOST:PORT.",
        address_.text(), fault(), inquiry_->messages, inquiry_->messages == 1 ? "" : "s",
        has_name ? inquiry_->candidates.advice() : "Check which feed is sent there."));
  }
  inquiry_.reset();
}

}  // namespace tapeline::feeds
