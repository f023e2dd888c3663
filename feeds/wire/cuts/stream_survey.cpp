#include "feeds/wire/cuts/stream_survey.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/errors.hpp>

namespace tapeline::feeds {
namespace {

/// A venue is taken to send an order or a quote within this time. Trades do not depend on it.
constexpr std::int64_t longest_sending = 10'000'000;

}  // namespace

StreamSurvey::StreamSurvey(const Transport& transport, const Address& address, FeedInput& input,
                           const TradeSchema& schema, std::uint32_t stream, Postponed& postponed,
                           const Selection<std::int64_t>& selection)
    : selection_(&selection),
      names_(schema.names),
      decoder_(transport, address, input, schema, trades_, stream),
      plan_{.address = address, .is_by_symbol = !selection.symbols.empty()} {
  decoder_.tell_through(postponed);
}

void StreamSurvey::on_session_start(const Frame::Session& name) {
  decoder_.on_session_start(name);
  if (!held_.empty()) {
    review();
  }
  if (name != Frame::Session{}) {
    plan_.sessions.emplace_back();
  }
}

void StreamSurvey::on_session_end() {
  decoder_.on_session_end();
  if (!held_.empty()) {
    review();
  }
}

void StreamSurvey::on_messages(const Delivery& delivery, std::int64_t /*now*/) {
  // A trade then has its message's ordinal for its seq.
  Delivery counted = delivery;
  counted.sequence = position_ + 1;
  last_message_ = position_ += delivery.messages.size();
  sent_ = delivery.sent;
  decoder_.decode(counted);
  if (!decoder_.holds_packets()) [[likely]] {
    review(delivery.messages);
    return;
  }
  for (const std::string_view message : delivery.messages) {
    held_.emplace(counted.sequence++, message);
  }
}

void StreamSurvey::on_gap() {
  ++position_;
  decoder_.on_gap();
}

void StreamSurvey::on_loss(const Status& loss) noexcept {
  if (loss.kind == StatusKind::gap) {
    gap_seen_at_ = loss.ts_recv;
  }
}

StreamPlan StreamSurvey::finish() {
  decoder_.finish();
  if (!held_.empty()) {
    review();
  }
  // No later packet says when the messages of a last gap were sent, so the capture's clock must.
  if (position_ > last_message_ && gap_seen_at_ >= selection_->from &&
      reached_ < selection_->to.value_or(never)) {
    extend_window(position_);
  }
  const auto has_any = [this](const StreamPlan::Session& session) {
    return session.protocol != nullptr && (!plan_.is_by_symbol || !session.keys.empty());
  };
  if (plan_.trades == 0 && std::ranges::none_of(plan_.sessions, has_any)) {
    plan_.window = {};
  }
  return std::move(plan_);
}

void StreamSurvey::review(std::span<const std::string_view> latest) {
  follow_protocol();
  const Ordinal first = last_message_ + 1 - latest.size();
  if (plan_.is_by_symbol && plan_.sessions.back().protocol != nullptr) {
    for (const auto& [ordinal, message] : held_) {
      learn_symbol(message, ordinal);
    }
    for (std::size_t index = 0; index < latest.size(); ++index) {
      learn_symbol(latest[index], first + index);
    }
  }
  bool is_inside = false;
  for (const Trade& trade : trades_.waiting()) {
    is_inside |= judge(trade, trade.seq >= first ? latest[trade.seq - first] : held_.at(trade.seq));
  }
  trades_.clear();
  held_.clear();

  // The window also has each packet that may hold an order or a quote of the selected time.
  const std::optional<std::int64_t> time = time_reached();
  const std::optional<std::int64_t> earliest = reached_ ? reached_ : time;
  const std::optional<std::int64_t> newest = time ? time : reached_;
  const std::int64_t end = after(selection_->to.value_or(never), sent_ ? longest_sending : 0);
  if (is_inside || (newest >= selection_->from && earliest < end)) {
    extend_window(last_message_);
  }
  if (time) {
    reached_ = time;
    last_timed_ = last_message_;
  }
}

void StreamSurvey::follow_protocol() {
  const Protocol* const protocol = decoder_.protocol();
  StreamPlan::Session& session = plan_.sessions.back();
  // A stream whose sessions have no names keeps its trades, even if a later session is refused.
  if (protocol == session.protocol || (protocol == nullptr && plan_.trades > 0)) [[likely]] {
    return;
  }
  session = {protocol};
  if (protocol == nullptr) {
    return;
  }
  const FeedInput& input = decoder_.outlet().input();
  if (protocol->make_cutter == nullptr) {
    throw UsageError(
        input.name,
        fmt::format("{} cannot be cut, since nothing says what its trades depend on. "
                    "To copy its packets by capture time, merge them into a .pcap file.",
                    protocol->name.empty() ? protocol->transport->name : protocol->name));
  }
  cutter_ = protocol->make_cutter(input.options);
  for (const auto& [key, symbol] : cutter_->listed()) {
    if (selection_->keeps_symbol(symbol)) {
      want(key, 0);
    }
  }
}

void StreamSurvey::learn_symbol(std::string_view message, Ordinal ordinal) {
  const std::string symbol = message.empty() ? "" : cutter_->symbol_in(message);
  if (!symbol.empty() && selection_->keeps_symbol(symbol)) {
    if (const std::optional<Cutter::Key> key = cutter_->key_of(message)) {
      want(*key, ordinal);
    }
  }
}

void StreamSurvey::want(Cutter::Key key, Ordinal from) {
  Ordinal& earliest = plan_.sessions.back().keys.try_emplace(key, from).first->second;
  earliest = std::min(earliest, from);
}

bool StreamSurvey::judge(const Trade& trade, std::string_view message) {
  const Ordinal ordinal = trade.seq;
  const bool has_symbol = selection_->keeps_symbol(names_->instrument(trade.instrument).symbol);
  if (const auto key = plan_.is_by_symbol ? cutter_->key_of(message) : std::nullopt) {
    if (has_symbol) {
      want(*key, ordinal);
    } else if (!plan_.sessions.back().keys.contains(*key)) {
      return false;
    }
  }
  std::vector<StreamPlan::Extent>& unwanted = plan_.unwanted;
  const bool is_selected = has_symbol && selection_->keeps_key(trade.ts_event);
  if (is_selected) {
    ++plan_.trades;
    last_selected_ = ordinal;
    // A correction gives two trades, and is kept for the sake of either.
    if (!unwanted.empty() && unwanted.back().last == ordinal) {
      --unwanted.back().last;
    }
  } else if (!unwanted.empty() && unwanted.back().last > last_selected_) {
    unwanted.back().last = ordinal;
  } else if (ordinal != last_selected_) {
    unwanted.push_back({ordinal, ordinal});
  }
  return is_selected;
}

// Empty if the packets under review do not tell the time.
std::optional<std::int64_t> StreamSurvey::time_reached() {
  if (std::int64_t time = 0;
      sent_ && !__builtin_add_overflow(*sent_, decoder_.outlet().options().clock_offset, &time)) {
    return time;
  }
  const std::int64_t progress = decoder_.outlet().progress();
  return std::exchange(progress_, progress) != progress ? std::optional(progress) : std::nullopt;
}

// It opens after the last packet that is known to be too early, so a gap at its edge is inside it.
void StreamSurvey::extend_window(Ordinal last) noexcept {
  plan_.window = {plan_.is_in_cut() ? plan_.window.first : last_timed_ + 1, last};
}

}  // namespace tapeline::feeds
