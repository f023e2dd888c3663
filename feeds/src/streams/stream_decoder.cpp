#include "streams/stream_decoder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "registry.hpp"

namespace tapeline::feeds {

StreamDecoder::StreamDecoder(const Transport& transport, const Address& address, FeedInput& input,
                             const TradeSchema& schema, TradeQueue& queue, std::uint32_t stream)
    : transport_(&transport), address_(address), outlet_(input, schema, queue, stream) {
  if (const Protocol* const named = protocol_named_by(input.options)) {
    adopt(*named);
  } else if (std::ranges::count(protocols, transport_, &Protocol::transport) == 1) {
    adopt(**std::ranges::find(protocols, transport_, &Protocol::transport));
  }
}

void StreamDecoder::on_session_start(const Frame::Session& name) {
  outlet_.start_session(name);
  if (decoder_) {
    decoder_->on_session_start();
  }
}

void StreamDecoder::on_session_end() {
  if (decoder_) {
    decoder_->on_session_end();
  }
}

void StreamDecoder::on_gap() {
  outlet_.flag_gap();
  if (decoder_) {
    decoder_->on_gap();
  }
}

void StreamDecoder::report(const Gap& gap, std::int64_t time) {
  if (outlet_.wants_statuses()) {
    outlet_.report({time, gap.first, gap.last, outlet_.instrument({}, address_.text())});
  }
}

void StreamDecoder::finish() {
  if (decoder_) {
    decoder_->finish();
  } else if (unknown_messages_ > 0) {
    outlet_.input().findings.loss(fmt::format(
        "{}: {} messages in {} are of no known feed, and were not read. Add ,feed=NAME to the "
        "input, choose another address with ,stream=HOST:PORT, or pass --allow-loss.",
        address_.text(), unknown_messages_, transport_->name));
  }
}

bool StreamDecoder::identify(const Delivery& delivery) {
  for (const std::string_view message : delivery.messages) {
    const auto knows_it = [&](const Protocol* protocol) {
      return protocol->transport == transport_ && protocol->knows(message);
    };
    const auto candidates = message.empty() ? 0 : std::ranges::count_if(protocols, knows_it);
    if (candidates == 1) {
      adopt(**std::ranges::find_if(protocols, knows_it));
      return true;
    }
    unknown_messages_ += candidates == 0 && !message.empty() ? 1U : 0U;
  }
  return false;
}

void StreamDecoder::adopt(const Protocol& protocol) {
  feed_ = protocol.feed;
  outlet_.set_feed(feed_);
  decoder_ = protocol.make_decoder(outlet_);
  if (feed_ && unknown_messages_ > 0) {
    outlet_.input().findings.note(fmt::format(
        "{}: it was read as {}, after {} messages of no known feed. If that is wrong, add "
        ",feed=NAME to the input.",
        address_.text(), word_for(*feed_), unknown_messages_));
  }
}

}  // namespace tapeline::feeds
