#include "feeds/wire/cuts/stream_cut.hpp"

#include <algorithm>

namespace tapeline::feeds {

StreamCut::StreamCut(const StreamPlan& plan, const Transport& transport, const FeedInput& input,
                     bool renumbers)
    : plan_(&plan),
      input_(&input),
      packets_(transport, renumbers),
      unwanted_(plan.unwanted),
      name_(plan.first_session) {
  begin_session();
}

void StreamCut::on_session_start(const Frame::Session& name) {
  if (is_done()) {
    return;
  }
  name_ = name;
  packets_.finish();
  if (name != Frame::Session{}) {
    session_ = std::min(session_ + 1, plan_->sessions.size() - 1);
    begin_session();
    if (position_ > 0 && !packets_.has_begun() && provenance_ != Provenance::cut_after_gap) {
      provenance_ = Provenance::cut;
    }
  } else if (cutter_) {
    cutter_->on_session_start();
    // The numbers may have started again while the orders stayed, which a decoder cannot know.
    if (position_ > 0) {
      note_missed(Provenance::cut_after_late_join);
    }
  }
  if (packets_.has_begun()) {
    packets_.start_session(name);
  } else {
    is_open_ = false;
  }
}

void StreamCut::on_session_end() {
  if (!is_done()) {
    packets_.end_session();
  }
}

void StreamCut::on_messages(const Delivery& delivery, std::int64_t now) {
  const Ordinal first = position_ + 1;
  position_ += delivery.messages.size();
  if (first > plan_->window.last) {
    return;
  }
  packets_.stamp = {now, delivery.arrival.time, delivery.sent, delivery.restates};
  if (position_ < plan_->window.first) {
    for (const std::string_view message : delivery.messages) {
      if (wanted_from(message)) {
        add(message);
      }
    }
    if (position_ + 1 == plan_->window.first) {
      open(delivery.sequence != 0 ? delivery.sequence + delivery.messages.size() : 0,
           prologue_after(delivery.messages.back()));
    }
    return;
  }
  open(delivery.sequence);
  packets_.go_to(delivery.sequence);
  for (std::size_t index = 0; index < delivery.messages.size(); ++index) {
    copy(delivery.messages[index], first + index);
  }
  is_done() ? packets_.finish() : packets_.end_packet();
}

void StreamCut::on_gap() {
  if (++position_ > plan_->window.last) {
    return;
  }
  note_missed(Provenance::cut_after_gap);
  ++gaps_;
  if (cutter_) {
    cutter_->on_gap();
  }
}

void StreamCut::on_loss(const Status& loss) {
  if (loss.kind != StatusKind::gap) {
    note_missed(Provenance::cut_after_late_join);
  } else if (position_ >= plan_->window.first && position_ <= plan_->window.last) {
    packets_.stamp.time = loss.ts_recv;
    open(loss.first);
    packets_.skip(loss.first, loss.last);
    if (is_done()) {
      packets_.finish();
    }
  }
}

void StreamCut::prefetch(std::span<const std::string_view> messages) const noexcept {
  // The orders of a few symbols stay in the cache.
  if (cutter_ && !plan_->is_by_symbol && !is_done()) {
    cutter_->prefetch(messages);
  }
}

void StreamCut::begin_session() {
  const Protocol* const protocol = plan_->sessions[session_].protocol;
  cutter_ = protocol != nullptr ? protocol->make_cutter(input_->options) : nullptr;
  gaps_ = 0;
  quoted_after_.clear();
}

std::optional<Ordinal> StreamCut::wanted_from(std::string_view message) const {
  if (!cutter_ || message.empty()) {
    return std::nullopt;
  }
  const auto key = plan_->is_by_symbol ? cutter_->key_of(message) : std::nullopt;
  if (!key) {
    return 0;
  }
  const auto& keys = plan_->sessions[session_].keys;
  const auto found = keys.find(*key);
  return found == keys.end() ? std::nullopt : std::optional(found->second);
}

void StreamCut::add(std::string_view message) {
  cutter_->add(message);
  if (gaps_ > 0 && !is_open_ && cutter_->is_quote(message)) {
    quoted_after_[cutter_->key_of(message).value_or(0)] = gaps_;
  }
}

void StreamCut::copy(std::string_view message, Ordinal ordinal) {
  const std::optional<Ordinal> from = wanted_from(message);
  if (!from) {
    packets_.leave_out();
    return;
  }
  if (ordinal >= *from && !is_unwanted(ordinal)) {
    packets_.keep(message);
  } else if (const std::string rest = cutter_->without_trade(message); !rest.empty()) {
    packets_.keep(rest);
  } else {
    packets_.leave_out();
  }
  add(message);
}

bool StreamCut::is_unwanted(Ordinal ordinal) noexcept {
  while (!unwanted_.empty() && unwanted_.front().last < ordinal) {
    unwanted_ = unwanted_.subspan(1);
  }
  return !unwanted_.empty() && unwanted_.front().first <= ordinal;
}

std::vector<std::string> StreamCut::prologue_after(std::string_view last) const {
  std::vector<std::string> prologue = cutter_ ? cutter_->restate(last) : std::vector<std::string>();
  // A quote from before a gap would make its symbol look whole again.
  std::erase_if(prologue, [this](const std::string& message) {
    if (gaps_ == 0 || !cutter_->is_quote(message)) {
      return false;
    }
    const auto quoted = quoted_after_.find(cutter_->key_of(message).value_or(0));
    return quoted == quoted_after_.end() || quoted->second != gaps_;
  });
  return prologue;
}

void StreamCut::open(std::uint64_t next, std::span<const std::string> prologue) {
  if (!std::exchange(is_open_, true)) {
    packets_.open(name_, next, prologue, provenance_ == Provenance::cut);
  }
}

void StreamCut::note_missed(Provenance how) noexcept {
  if (!packets_.has_begun()) {
    provenance_ = std::max(provenance_, how);
  }
}

}  // namespace tapeline::feeds
