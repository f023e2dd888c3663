#include "feeds/wire/live/live_stream.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/resumption.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/io/input/status_board.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_gaps_listed = 4096;
/// For the other line to fill a gap. More than this takes memory, once.
constexpr std::size_t usual_packets_waiting = 32;
constexpr std::int64_t between_looks_for_snapshot = 2'000'000;

}  // namespace

LiveStream::LiveStream(FeedInput& input, const TradeSchema& schema, TradeQueue& queue,
                       Options options)
    : Channel(most_gaps_listed, /*is_live=*/true),
      input_(&input),
      schema_(&schema),
      queue_(&queue),
      options_(std::move(options)) {
  TradeOutlet outlet(input, schema, queue);
  name_ = outlet.instrument({}, options_.lines.front().text());
  silent_ = outlet.conditions("silence");
  ended_ = outlet.conditions("end of session");
  unreadable_ = outlet.conditions("it cannot be decoded; check feed=");
  if (schema.resumption != nullptr) {
    recorded_ = schema.resumption->position_of(options_.lines.front().text());
    resume_after(recorded_ != nullptr ? std::optional(recorded_->latest.last) : std::nullopt);
  }
  frame_.messages.reserve(PacketCopy::usual_messages);
  for (const Address& address : options_.lines) {
    lines_.push_back({address});
    line_health_.push_back({outlet.instrument({}, address.text())});
  }
  if (options_.server) {
    lines_.push_back({*options_.server});
    recovery_.emplace(options_.gap_wait, options_.from_first, options_.services.pace,
                      options_.services.ask);
  }
  if (const Protocol* const named = protocol_named_by(input.options)) {
    adopt(*named->transport);
  } else if (recovery_) {
    adopt(mold_udp64);
  }
  is_settled_ = transport_ != nullptr;
  if (options_.services.snapshots && decoder_) {
    restoration_.emplace(options_.services, *decoder_, options_.snapshot_wait,
                         std::bind_front(&LiveStream::decode, this));
  }
}

void LiveStream::adopt(const Transport& transport) {
  transport_ = &transport;
  decoder_.emplace(transport, options_.lines.front(), *input_, *schema_, *queue_, 0);
  open(transport, {.gap_wait = std::chrono::nanoseconds(options_.gap_wait),
                   .from_first = options_.from_first,
                   .trusts_heartbeats = true});
  arbiter_->expire_only_before(Epoch::unsent);
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    arbiter_->add_line(/*carries_replies=*/line == options_.lines.size());
  }
  arbiter_->reserve(usual_packets_waiting);
}

bool LiveStream::split(std::size_t line, std::string_view bytes) {
  ++lines_[line].packets;
  std::string_view fault = transport_ != nullptr ? splitter_.split(*transport_, bytes, frame_)
                                                 : "it is of no known feed";
  if (!is_settled_) [[unlikely]] {
    const std::vector<const Transport*>& transports = catalogue().transports;
    // A few zeros pass for a heartbeat, so only messages settle it.
    for (std::size_t index = 0; !fault.empty() && index < transports.size(); ++index) {
      if (FrameSplitter fresh; fresh.split(*transports[index], bytes, frame_).empty()) {
        adopt(*transports[index]);
        splitter_ = fresh;
        fault = {};
      }
    }
    is_settled_ = fault.empty() && !frame_.messages.empty();
  }
  if (!fault.empty()) [[unlikely]] {
    count_malformed(line, fault);
    // What a server's reply should have held is a gap already.
    if (line < options_.lines.size()) {
      malformed_last_on_ = line;
      doubtful_ += fault == FrameSplitter::other_channel ? 1U : 0U;
    }
    if (!is_numbered_) {
      ++doubtful_;
      decoder_->on_gap();
    }
  }
  return fault.empty();
}

void LiveStream::count_malformed(std::size_t line, std::string_view fault) noexcept {
  ++lines_[line].malformed;
  first_fault_ = first_fault_.empty() ? fault : first_fault_;
}

// clock_offset= corrects the venue's clock. It is added to both times later, and ours is right.
Arrival LiveStream::arrival_of(const ReceivedDatagram& datagram) noexcept {
  now_ = clock_.steady(datagram.time);
  return {datagram.time - input_->options.clock_offset, true, input_,
          std::exchange(bytes_, bytes_ + datagram.bytes.size())};
}

void LiveStream::receive(std::size_t line, const ReceivedDatagram& datagram) {
  const Arrival arrival = arrival_of(datagram);
  if (!split(line, datagram.bytes)) [[unlikely]] {
    return;
  }
  if (!live_from_ && frame_.kind != Frame::Kind::aside) [[unlikely]] {
    join();
  }
  line_health_[line].heard = heard_ = now_;
  if (std::exchange(line_health_[line].is_down, false)) [[unlikely]] {
    post({.kind = StatusKind::line_up}, line_health_[line].name);
  }
  // A lagging line may still be sending the session that has ended.
  const bool is_over = health_ == Health::down && !arbiter_->epochs().empty() &&
                       arbiter_->epochs().current().ended &&
                       arbiter_->epochs().current().session == frame_.session;
  if (health_ != Health::up && !is_over && !decoder_->is_unreadable()) [[unlikely]] {
    set_health(Health::up, 0);
  }
  if (has_no_room_for_frame()) [[unlikely]] {
    // Its number is kept, so that it is asked for in its turn.
    frame_.sequence = end_of(frame_);
    frame_.messages.clear();
  }
  has_news_ = true;
  const LineArbiter::Outcome outcome = arbiter_->receive({line, &frame_, &arrival}, now_);
  if (outcome == LineArbiter::Outcome::in_step) {
    malformed_last_on_.reset();
  } else if (outcome == LineArbiter::Outcome::unusable) {
    count_malformed(line, "its sequence number is impossible");
    malformed_last_on_ = line;
  }
}

// Behind a long recovery. The other half of the room is for the replies.
bool LiveStream::has_no_room_for_frame() const noexcept {
  return recovery_ && recovery_->is_answered() && arbiter_->is_half_full() &&
         frame_.session == arbiter_->epochs().current().session &&
         frame_.sequence > arbiter_->epochs().current().next && can_be_counted(frame_);
}

void LiveStream::pass_time(std::int64_t now, std::int64_t read_through) {
  now_ = now = clock_.steady(now);
  read_through = std::min(clock_.steady(read_through), now);
  if (!heard_) [[unlikely]] {
    heard_ = now;
    post_position(first_owed_ - 1);  // Nobody was listening during a recall.
  }
  if (minds_silence() && read_through > after(*heard_, options_.silence)) [[unlikely]] {
    if (std::exchange(has_just_ended_, false)) {
      decoder_->set_silent(was_silent_ = true);
    }
    set_health(Health::down, silent_);
  }
  if (line_health_.size() > 1 && health_ == Health::up) {
    watch_lines(read_through);
  }
  if (arbiter_ && arbiter_->witness_due() < read_through) [[unlikely]] {
    arbiter_->stop_waiting_before(read_through);
    has_news_ = true;
  }
  if (recovery_ && (std::exchange(has_news_, false) || now >= recovery_->next_time())) {
    recovery_->ask(*arbiter_, now, options_.lines.size());
  }
  if (arbiter_ && arbiter_->gap_due() < read_through &&
      (!recovery_ || recovery_->hopes_until() < read_through)) [[unlikely]] {
    give_up_gaps(read_through);
  }
  if (awaits_snapshot()) [[unlikely]] {
    look_for_snapshot();
  }
}

// The silence is measured up to the other line's last packet, so that a feed which stops on both
// is only reported down.
void LiveStream::watch_lines(std::int64_t read_through) noexcept {
  const std::int64_t until = std::min(read_through, heard_.value_or(read_through));
  for (LineHealth& line : line_health_) {
    const std::int64_t since = std::max(line.heard.value_or(up_since_), up_since_);
    if (!line.is_down && until > after(since, options_.silence)) [[unlikely]] {
      line.is_down = true;
      post({.reason = silent_, .kind = StatusKind::line_down}, line.name);
    }
  }
}

void LiveStream::report_clock_lead(std::chrono::nanoseconds lead) noexcept {
  clock_lead_ = lead;
  post({.first = static_cast<std::uint64_t>(lead.count()), .kind = StatusKind::clock_lead});
}

void LiveStream::give_up_gaps(std::int64_t read_through) {
  has_news_ = true;
  if (recovery_ && recovery_->is_asking()) {
    options_.services.complain(recovery_->is_answered() ? Complaint::lacks_messages
                                                        : Complaint::no_answer);
  }
  // A server that lacks one message may well have the rest.
  if (recovery_ && recovery_->is_answered()) {
    arbiter_->give_up_oldest_gap();
    recovery_->move_on(now_);
    return;
  }
  arbiter_->expire_only_before(read_through);
  arbiter_->expire(read_through);
  arbiter_->expire_only_before(Epoch::unsent);
}

void LiveStream::wind_down() {
  if (arbiter_) {
    arbiter_->decide_suspects();
    has_news_ = true;
  }
}

std::int64_t LiveStream::deadline() const noexcept {
  const std::int64_t gap_due =
      arbiter_ ? std::min(arbiter_->witness_due(),
                          std::max(arbiter_->gap_due(), recovery_ ? recovery_->hopes_until() : 0))
               : never;
  const std::int64_t silence_due =
      minds_silence() ? after(heard_.value_or(now_), options_.silence) : never;
  // What a wait's end has changed is seen to at once.
  std::int64_t request_due = never;
  if (recovery_) {
    request_due = has_news_ ? now_ : recovery_->next_time();
  }
  if (awaits_snapshot()) {
    request_due = std::min(request_due, after(now_, between_looks_for_snapshot));
  }
  return clock_.utc(std::min(after(std::min(gap_due, silence_due), 1), request_due));
}

void LiveStream::on_session_start(const Frame::Session& name) {
  has_just_ended_ = false;
  begin_position(name);
  decoder_->on_session_start(name);
  if (!decoder_->is_unreadable()) {
    set_health(Health::up, 0);
  }
}

void LiveStream::on_session_end() {
  forgo_snapshot();
  decoder_->on_session_end();
  has_just_ended_ = true;
  position_reason_ = closed_reason_;
  post_position();
  set_health(Health::down, ended_);
}

void LiveStream::on_messages(const Delivery& delivery, std::int64_t /*now*/) {
  is_numbered_ = delivery.sequence != 0;
  if (!awaits_snapshot() || !restoration_->keep(delivery, now_)) [[likely]] {
    decode(delivery);
  }
}

void LiveStream::decode(const Delivery& delivery) {
  last_arrival_ = delivery.arrival.time + input_->options.clock_offset;
  try {
    if (was_silent_) [[unlikely]] {
      decoder_->set_silent(was_silent_ = false);
    }
    decoder_->decode(delivery);
    next_owed_ = std::max(next_owed_, delivery.sequence + delivery.messages.size());
    // A session that has no name has no packet for its end either.
    if (decoder_->is_close(delivery.messages.back()) &&
        !is_named(arbiter_->epochs().current().session)) [[unlikely]] {
      position_reason_ = closed_reason_;
    }
    if (live_from_ > 0U && delivery.sequence + delivery.messages.size() >= live_from_)
        [[unlikely]] {
      live_from_ = 0;
      decoder_->catch_up(0, 0);
    }
    if (decoder_->is_unreadable() != std::exchange(is_unreadable_, decoder_->is_unreadable()))
        [[unlikely]] {
      tell_readability();
    }
  } catch (const FeedError& error) {
    refuse(error);
  }
}

// One feed's fault must not end the others' day.
void LiveStream::refuse(const FeedError& error) {
  decoder_->on_gap();
  if (!std::exchange(was_refused_, true)) {
    input_->findings.loss(std::string("packets were not read. Of the first: ") +
                          error.diagnostic().unworded());
    set_health(Health::down, unreadable_);
  }
}

void LiveStream::tell_readability() {
  if (is_unreadable_) {
    TradeOutlet outlet(*input_, *schema_, *queue_);
    set_health(Health::down, outlet.conditions("it cannot be decoded, as " + decoder_->fault()));
  } else {
    set_health(Health::up, 0);
  }
}

void LiveStream::on_loss(const Status& loss, const Arrival* /*revealed_by*/) {
  want_snapshot();
  if (loss.kind == StatusKind::gap) {
    next_owed_ = std::max(next_owed_, loss.last + 1);
    decoder_->on_gap();
  } else {
    joined_at_ = resumed_after() ? 0 : loss.first;
    if (recall_ == Recall::under_way) {
      decoder_->join_late();  // The run that did so has told of it.
      return;
    }
  }
  Status timed = loss;
  timed.ts_recv = clock_.utc(now_) - input_->options.clock_offset;  // As in arrival_of().
  decoder_->report(timed);
}

void LiveStream::on_recorded_gap() {
  want_snapshot();
  decoder_->on_gap();
}

void LiveStream::on_stray(const LinePacket& packet, std::string_view fault, bool accounted_for) {
  count_malformed(packet.line, fault);
  doubtful_ += accounted_for ? 0 : 1;
}

void LiveStream::on_conflict(const LinePacket& /*packet*/) { ++conflicts_; }

void LiveStream::set_health(Health health, std::uint16_t reason) noexcept {
  if (std::exchange(health_, health) != health) {
    up_since_ = now_;
    post({.reason = reason,
          .kind = health == Health::up ? StatusKind::feed_up : StatusKind::feed_down});
    if (health == Health::down && reason != ended_ && decoder_) {
      decoder_->set_silent(was_silent_ = true);
    }
  }
}

void LiveStream::post(Status status, std::uint32_t name) const noexcept {
  if (schema_->statuses != nullptr) {
    status.ts_recv = clock_.utc(now_);
    status.instrument = name;
    schema_->statuses->post(status);
  }
}

void LiveStream::finish(const std::array<std::uint64_t, 2>& drops) {
  if (arbiter_) {
    arbiter_->finish();
    forgo_snapshot();
    decoder_->finish();
    post_position();
  }
  add_findings(drops);
}

}  // namespace tapeline::feeds
