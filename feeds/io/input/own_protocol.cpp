#include "feeds/io/input/own_protocol.hpp"

#include <stdexcept>
#include <utility>

#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {
namespace {

bool has_bytes(std::string_view message) { return !message.empty(); }

}  // namespace

OwnProtocol::OwnProtocol(FeedProtocol users)
    : Protocol{{}, &transport_, has_bytes, make_users_decoder},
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

std::unique_ptr<FeedDecoder> OwnProtocol::make_users_decoder(FeedStream stream) {
  const FeedProtocol& users = outlet_of(stream).options().own_protocol->users_;
  std::unique_ptr<FeedDecoder> decoder = users.make_decoder();
  if (!decoder) {
    throw std::invalid_argument("the protocol '" + users.name + "' made no decoder");
  }
  decoder->on_open(stream);
  return decoder;
}

}  // namespace tapeline::feeds
