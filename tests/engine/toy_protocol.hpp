#pragma once

#include <memory>
#include <string>

#include <tapeline/feeds/protocol.hpp>

namespace tapeline::testing {

/// A message is 'T' and a time in digits for a trade, 'Q' and one for a quote, or 'N' for nothing.
class ToyDecoder final : public FeedDecoder {
 public:
  void decode(const FeedMessage& message) override {
    const std::string bytes(message.bytes());
    if (bytes == "N") {
      message.filter();
    } else if (bytes.size() < 2) {
      message.reject("it has no time.");
    } else if (bytes[0] == 'Q') {
      message.advance(std::stoll(bytes.substr(1)));
    } else {
      message.emit({.ts_event = std::stoll(bytes.substr(1)),
                    .instrument = message.instrument("TOY", "ABC")});
    }
  }
};

inline FeedProtocol toy_protocol() {
  return {"toy", [] { return std::make_unique<ToyDecoder>(); }};
}

/// A MoldUDP64 datagram of one message.
inline std::string toy_datagram(char sequence, const std::string& message) {
  return "SESSION001" + std::string(7, '\0') + sequence + '\0' + '\1' + '\0' +
         static_cast<char>(message.size()) + message;
}

}  // namespace tapeline::testing
