// What a LiveStream does with its venue's replies and snapshots.

#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/live/live_stream.hpp"

namespace tapeline::feeds {

bool LiveStream::receive_reply(const ReceivedDatagram& datagram, std::int64_t now) {
  const std::size_t line = lines_.size() - 1;
  const Arrival arrival = arrival_of(datagram);
  // Nothing has been asked for yet, and only the feed's own lines may say which channel this is.
  if (arbiter_->is_new()) {
    return false;
  }
  if (!split(line, datagram.bytes)) {
    options_.services.complain(Complaint::malformed_reply);
    return false;
  }
  if (!is_useful_reply()) {
    return false;
  }
  const std::uint64_t before = arbiter_->counts().messages;
  arbiter_->fill({line, &frame_, &arrival}, now_);
  const bool has_advanced = arbiter_->counts().messages != before;
  has_news_ = true;
  if (!has_advanced && arbiter_->claim(frame_) == LineArbiter::Claim::none) {
    if (recovery_->has_asked_for({frame_.sequence, end_of(frame_) - 1})) {
      options_.services.complain(Complaint::false_reply);
    }
    return false;
  }
  recovery_->on_reply(frame_, has_advanced, clock_.steady(now));
  return true;
}

// A group also has heartbeats and other clients' answers, which may be of numbers from before a
// reset.
bool LiveStream::is_useful_reply() {
  const ReplayService* const service = transport_->replay;
  if (frame_.messages.empty() || service == nullptr || service->make_session == nullptr) {
    return !frame_.messages.empty();
  }
  if (const std::optional<Gap> lacked =
          service->unavailable != nullptr ? service->unavailable(frame_) : std::nullopt;
      lacked && recovery_->has_asked_for(*lacked)) {
    options_.services.complain(Complaint::lacks_messages);
  }
  const Epochs& epochs = arbiter_->epochs();
  return frame_.kind ==
             (service->marks_answers ? Frame::Kind::retransmission : Frame::Kind::data) &&
         recovery_->has_asked_for({frame_.sequence, end_of(frame_) - 1}) &&
         recovery_->is_asking_in(epochs.all().back()) && !arbiter_->may_have_restarted();
}

void LiveStream::want_snapshot() {
  if (recall_ == Recall::under_way) {
    has_recalled_loss_ = true;
  } else if (restoration_) {
    restoration_->on_loss(/*has_given_nothing=*/arbiter_->counts().messages == recalled_messages_);
  }
}

void LiveStream::forgo_snapshot() {
  if (restoration_) {
    restoration_->cancel();
  }
}

void LiveStream::look_for_snapshot() {
  try {
    restoration_->pass_time(
        now_, arbiter_->epochs().current(),
        {clock_.utc(now_) - input_->options.clock_offset, true, input_, bytes_});
  } catch (const FeedError& error) {
    forgo_snapshot();
    refuse(error);
  }
}

}  // namespace tapeline::feeds
