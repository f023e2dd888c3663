#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "feeds/wire/lines/line.hpp"

namespace tapeline::feeds {

/// A datagram on its way to a line's stream. It refers to storage that is its maker's.
struct LineDatagram {
  Line* line = nullptr;
  std::string_view bytes{};
  std::string_view fault{};  ///< If it is malformed: a literal clause.
  Arrival arrival{};
  std::int64_t now = 0;
  bool is_reply = false;  ///< A raw recording says that it was recovered for its line's stream.
};

/// Copies of datagrams, in the order that they came.
class PacketQueue {
 public:
  /// Returns how much memory it takes.
  std::size_t push(const LineDatagram& datagram) {
    Stored& stored = stored_.emplace_back(Stored{datagram, std::string(datagram.bytes)});
    stored.datagram.bytes = stored.bytes;
    const std::size_t size = sizeof(Stored) + datagram.bytes.size();
    bytes_ += size;
    return size;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Stored& stored : stored_) {
      visit(stored.datagram);
    }
  }

  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

 private:
  struct Stored {
    LineDatagram datagram;
    std::string bytes;
  };

  std::deque<Stored> stored_;  // It moves nothing, so the views hold.
  std::size_t bytes_ = 0;
};

}  // namespace tapeline::feeds
