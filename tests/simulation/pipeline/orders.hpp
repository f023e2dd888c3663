#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "simulation/pipeline/venues.hpp"

namespace tapeline::simulation::pipeline {

/// A venue's resting orders, whose tops are worked out afresh each time.
class Orders {
 public:
  /// Adds or deletes one.
  Change change(std::uint64_t id, std::int64_t venue_time, Random& random) {
    Order order{id, random.one_in(2), 10'000 + random.below(4)};
    const bool adds = resting_.empty() || !random.one_in(3);
    if (adds) {
      resting_.push_back(order);
    } else {
      const auto place =
          resting_.begin() + static_cast<std::ptrdiff_t>(random.below(resting_.size()));
      order = *place;
      resting_.erase(place);
    }
    return {id, static_cast<std::uint64_t>(venue_time), adds, order,
            tops().at(symbol_of(order.id))};
  }

  [[nodiscard]] std::map<std::string, Top> tops() const {
    std::map<std::string, Top> all{{"IBM", {}}, {"GE", {}}};
    for (const Order& order : resting_) {
      Top& top = all[symbol_of(order.id)];
      const auto price = static_cast<std::int64_t>(order.price);
      const std::size_t at = order.is_bid ? 0 : 2;
      if (top[at + 1] == 0 || (order.is_bid ? price > top[at] : price < top[at])) {
        top[at] = price;
        top[at + 1] = 0;
      }
      top[at + 1] += price == top[at] ? size_of(order.id) : 0;
    }
    return all;
  }

 private:
  std::vector<Order> resting_;
};

}  // namespace tapeline::simulation::pipeline
