#include "engine/feed_set/own_protocol.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

namespace tapeline {
namespace {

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

}  // namespace

struct FeedMessage::State {
  GivenNumbers* instruments;
  GivenNumbers* conditions;
  feeds::TradeOutlet* outlet;
  const feeds::Delivery* delivery;
  std::string_view bytes;
  std::uint64_t sequence;
};

std::string_view FeedMessage::bytes() const noexcept { return state_->bytes; }

std::uint64_t FeedMessage::sequence() const noexcept { return state_->sequence; }

std::uint32_t FeedMessage::instrument(std::string_view venue, std::string_view symbol) const {
  return state_->instruments->add(state_->outlet->instrument(venue, symbol));
}

std::uint16_t FeedMessage::conditions(std::string_view text) const {
  return state_->conditions->add(state_->outlet->conditions(text));
}

std::optional<std::int64_t> FeedMessage::received() const noexcept {
  const feeds::Arrival& arrival = state_->delivery->arrival;
  return arrival.timed ? std::optional(arrival.time) : std::nullopt;
}

void FeedMessage::emit(Trade trade) const {
  if (!state_->instruments->has(trade.instrument) ||
      (trade.conditions != 0 && !state_->conditions->has(trade.conditions))) [[unlikely]] {
    throw std::invalid_argument(
        state_->outlet->input().name +
        ": a trade has an instrument or conditions that its decoder was not given. Set them from "
        "FeedMessage::instrument() and conditions().");
  }
  trade.ts_recv = received().value_or(0);
  trade.set_known(TradeField::ts_recv, received().has_value());
  trade.seq = state_->sequence;
  trade.set_known(TradeField::seq, state_->sequence != 0);
  state_->outlet->emit(trade);
}

void FeedMessage::filter() const noexcept { state_->outlet->filter(); }

void FeedMessage::reject(std::string_view cause) const {
  const feeds::Arrival& arrival = state_->delivery->arrival;
  state_->outlet->reject(*arrival.input, arrival.offset, cause, state_->bytes);
}

void FeedMessage::advance(std::int64_t ts_event) const noexcept {
  if (!state_->delivery->restates) {
    state_->outlet->advance(ts_event);
  }
}

namespace feeds {

class OwnDecoder final : public Decoder {
 public:
  OwnDecoder(std::unique_ptr<FeedDecoder> users, TradeOutlet& outlet) noexcept
      : users_(std::move(users)), outlet_(&outlet) {}

  void decode(const Delivery& delivery) override {
    std::uint64_t sequence = delivery.sequence;
    for (const std::string_view bytes : delivery.messages) {
      const FeedMessage::State message{&instruments_, &conditions_, outlet_,
                                       &delivery,     bytes,        sequence};
      users_->decode(FeedMessage(message));
      sequence += delivery.sequence != 0 ? 1 : 0;
    }
  }
  void on_gap() override { users_->on_gap(); }
  void on_session_start() override { users_->on_session_start(); }
  void on_session_end() override { users_->on_session_end(); }

 private:
  std::unique_ptr<FeedDecoder> users_;
  TradeOutlet* outlet_;
  GivenNumbers instruments_;
  GivenNumbers conditions_;
};

namespace {

bool has_bytes(std::string_view message) { return !message.empty(); }

}  // namespace

OwnProtocol::OwnProtocol(FeedProtocol users)
    : Protocol{std::nullopt, &transport_, has_bytes, adapt_decoder},
      users_(std::move(users)),
      split_(std::bind_front(&OwnProtocol::split, this)),
      transport_{users_.name, decltype(Transport::split)(&split_),
                 decltype(Transport::is_distinctive)(&users_.is_distinctive)} {
  if (!users_.is_distinctive) {
    users_.is_distinctive = has_bytes;
  }
  if (!users_.make_decoder || !users_.split) {
    throw std::invalid_argument("the protocol '" + users_.name +
                                "' needs a make_decoder and a split");
  }
}

std::string_view OwnProtocol::split(std::string_view datagram, Frame& frame) {
  frame.messages.clear();
  frame = {.messages = std::move(frame.messages)};
  std::string_view fault = users_.split(datagram, frame);
  if (!users_.numbered) {
    frame.sequence = 0;
  } else if (fault.empty() && frame.sequence == 0 && !frame.messages.empty() &&
             frame.kind != Frame::Kind::aside) {
    fault = "its messages are numbered 0";
    has_met_zero_ = true;
  }
  if (!fault.empty()) {
    // Only its user could tell it from other traffic, so it counts as a packet of the feed.
    frame.session.front() = '?';
  }
  return fault;
}

std::unique_ptr<Decoder> OwnProtocol::adapt_decoder(TradeOutlet& outlet) {
  const FeedProtocol& users =
      static_cast<const OwnProtocol*>(outlet.options().own_protocol)->users_;
  std::unique_ptr<FeedDecoder> decoder = users.make_decoder();
  if (!decoder) {
    throw std::invalid_argument("the protocol '" + users.name + "' made no decoder");
  }
  return std::make_unique<OwnDecoder>(std::move(decoder), outlet);
}

}  // namespace feeds
}  // namespace tapeline
