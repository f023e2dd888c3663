#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {

/// For a MarketImage: resting orders, each as the message that would add it now.
class RestingMessages {
 public:
  /// The messages have their shares at this offset, as 32 bits.
  RestingMessages(std::size_t shares_at, std::endian order) noexcept
      : shares_at_(shares_at), order_(order) {}

  /// It goes to the back of the queue.
  void put(std::uint64_t id, std::string message) { orders_[id] = {++puts_, std::move(message)}; }
  /// Empty if there is no such order.
  std::string take(std::uint64_t id) {
    auto node = orders_.extract(id);
    return node ? std::move(node.mapped().second) : std::string();
  }
  void reduce(std::uint64_t id, std::uint32_t shares) {
    const auto found = orders_.find(id);
    if (found == orders_.end()) {
      return;
    }
    char* const field = &found->second.second[shares_at_];
    if (const auto left = wire::load<std::uint32_t>(field, order_); left > shares) {
      wire::store(field, left - shares, order_);
    } else {
      orders_.erase(found);
    }
  }
  void clear() noexcept { orders_.clear(); }

  /// In the order of the queue.
  void append_to(std::vector<std::string>& messages) const {
    std::map<std::uint64_t, std::string_view> queue;
    for (const auto& [id, order] : orders_) {
      queue.emplace(order.first, order.second);
    }
    for (const auto& [place, message] : queue) {
      messages.emplace_back(message);
    }
  }

 private:
  std::size_t shares_at_;
  std::endian order_;
  std::uint64_t puts_ = 0;
  std::unordered_map<std::uint64_t, std::pair<std::uint64_t, std::string>> orders_;
};

}  // namespace tapeline::feeds
