#pragma once

#include <tapeline/feeds/detail/protocols/protocol.hpp>

namespace tapeline::feeds {

/// A user's protocol in the form of the built-in ones, for FeedOptions::own_protocol.
class OwnProtocol : public Protocol {
 public:
  /// Throws std::invalid_argument.
  explicit OwnProtocol(FeedProtocol users);
  OwnProtocol(const OwnProtocol&) = delete;
  OwnProtocol& operator=(const OwnProtocol&) = delete;
  ~OwnProtocol() = default;

 private:
  static std::unique_ptr<Decoder> adapt_decoder(TradeOutlet& outlet);

  FeedProtocol users_;
  Transport transport_;
};

}  // namespace tapeline::feeds
