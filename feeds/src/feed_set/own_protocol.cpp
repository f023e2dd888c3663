#include "feed_set/own_protocol.hpp"

#include <stdexcept>
#include <utility>

namespace tapeline {

struct FeedMessage::State {
  feeds::TradeOutlet* outlet;
  const feeds::Delivery* delivery;
  std::string_view bytes;
  std::uint64_t sequence;
};

std::string_view FeedMessage::bytes() const noexcept { return state_->bytes; }

std::uint64_t FeedMessage::sequence() const noexcept { return state_->sequence; }

std::uint32_t FeedMessage::instrument(std::string_view venue, std::string_view symbol) const {
  return state_->outlet->instrument(venue, symbol);
}

std::uint16_t FeedMessage::conditions(std::string_view text) const {
  return state_->outlet->conditions(text);
}

void FeedMessage::emit(Trade trade) const {
  const feeds::Arrival& arrival = state_->delivery->arrival;
  trade.ts_recv = arrival.timed ? arrival.time : 0;
  trade.set_known(TradeField::ts_recv, arrival.timed);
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
namespace {

class OwnDecoder final : public Decoder {
 public:
  OwnDecoder(std::unique_ptr<FeedDecoder> users, TradeOutlet& outlet) noexcept
      : users_(std::move(users)), outlet_(&outlet) {}

  void decode(const Delivery& delivery) override {
    std::uint64_t sequence = delivery.sequence;
    for (const std::string_view bytes : delivery.messages) {
      const FeedMessage::State message{outlet_, &delivery, bytes, sequence};
      users_->decode(FeedMessage(message));
      sequence += delivery.sequence != 0 ? 1 : 0;
    }
  }
  void on_gap() override { users_->on_gap(); }

 private:
  std::unique_ptr<FeedDecoder> users_;
  TradeOutlet* outlet_;
};

bool has_bytes(std::string_view message) { return !message.empty(); }

}  // namespace

OwnProtocol::OwnProtocol(FeedProtocol users)
    : Protocol{std::nullopt, &transport_, has_bytes, adapt_decoder},
      users_(std::move(users)),
      transport_{users_.name, users_.split,
                 users_.is_distinctive != nullptr ? users_.is_distinctive : has_bytes} {
  if (!users_.make_decoder || users_.split == nullptr) {
    throw std::invalid_argument("the protocol '" + users_.name +
                                "' needs a make_decoder and a split");
  }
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
