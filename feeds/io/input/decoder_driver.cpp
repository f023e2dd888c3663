#include <stdexcept>
#include <utility>

#include <tapeline/testing.hpp>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/own_protocol.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::testing {

struct DecoderDriver::State {
  explicit State(feeds::FeedOptions options)
      : input{"the driven decoder", 0, std::move(options)},
        protocol(feeds::protocol_named_by(input.options)) {
    if (protocol == nullptr) {
      throw std::invalid_argument("no protocol has the feed '" + input.options.feed.value_or("") +
                                  "'");
    }
    input.reject = [this](std::uint64_t /*line*/, std::string_view reason,
                          std::string_view /*record*/) {
      rejections.emplace_back(
          reason.substr(reason.find(": ") + 2));  // Its place means nothing here.
    };
    decoder = protocol->make_decoder(outlet);
    decoder->on_session_start();
  }

  std::vector<Trade> decode(const Frame& frame, std::optional<std::int64_t> received) {
    const feeds::Delivery delivery{frame.messages,
                                   frame.sequence,
                                   frame.sent,
                                   frame.restates,
                                   {received.value_or(0), received.has_value(), &input}};
    decoder->decode_packet({delivery, outlet});
    next = frame.sequence + frame.messages.size();
    std::vector<Trade> trades(queue.waiting().size());
    queue.take(trades);
    return trades;
  }

  NameTable names;
  feeds::TradeSchema schema{&names};
  feeds::FeedInput input;
  const feeds::Protocol* protocol;
  feeds::TradeQueue queue;
  feeds::TradeOutlet outlet{input, schema, queue};
  std::unique_ptr<FeedDecoder> decoder;
  std::vector<std::string> rejections;
  std::uint64_t next = 1;
};

DecoderDriver::DecoderDriver(FeedProtocol protocol)
    : state_(std::make_unique<State>(feeds::FeedOptions{
          .own_protocol = std::make_shared<feeds::OwnProtocol>(std::move(protocol))})) {}

DecoderDriver::DecoderDriver(std::string_view feed)
    : state_(std::make_unique<State>(feeds::FeedOptions{.feed = std::string(feed)})) {}

DecoderDriver::~DecoderDriver() = default;

std::vector<Trade> DecoderDriver::send(const std::vector<std::string>& messages,
                                       std::optional<std::int64_t> received) {
  return state_->decode({.sequence = state_->next, .messages = {messages.begin(), messages.end()}},
                        received);
}

std::vector<Trade> DecoderDriver::send_datagram(std::string_view datagram,
                                                std::optional<std::int64_t> received) {
  Frame frame;
  if (const std::string_view fault = state_->protocol->transport->split(datagram, frame);
      !fault.empty()) {
    throw std::invalid_argument("the datagram was refused: " + std::string(fault));
  }
  return state_->decode(frame, received);
}

void DecoderDriver::lose(std::uint64_t messages) {
  state_->next += messages;
  state_->outlet.flag_gap();
  state_->decoder->on_gap();
}

const NameTable& DecoderDriver::names() const noexcept { return state_->names; }

const std::vector<std::string>& DecoderDriver::rejections() const noexcept {
  return state_->rejections;
}

std::uint64_t DecoderDriver::filtered() const noexcept { return state_->outlet.tally().filtered; }

std::optional<std::int64_t> DecoderDriver::progress() const noexcept {
  const std::int64_t promise = state_->outlet.progress();
  return promise == feeds::TradeOutlet::no_progress ? std::nullopt : std::optional(promise);
}

}  // namespace tapeline::testing
