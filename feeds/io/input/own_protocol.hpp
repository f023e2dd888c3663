#pragma once

#include <atomic>

#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

/// A user's protocol in the form of the built-in ones, for FeedOptions::own_protocol.
class OwnProtocol : public Protocol {
 public:
  /// Throws std::invalid_argument.
  explicit OwnProtocol(FeedProtocol users);
  OwnProtocol(const OwnProtocol&) = delete;
  OwnProtocol& operator=(const OwnProtocol&) = delete;
  ~OwnProtocol() = default;

  /// Whether it has refused messages numbered 0, which no gap would show to be missing.
  [[nodiscard]] bool has_met_zero() const noexcept { return has_met_zero_; }

 private:
  static std::unique_ptr<FeedDecoder> make_users_decoder(FeedStream stream);

  std::string_view split(std::string_view datagram, Frame& frame);

  FeedProtocol users_;
  decltype(Transport::split)::Callable split_;
  Transport transport_;
  std::atomic<bool> has_met_zero_ = false;
};

}  // namespace tapeline::feeds
