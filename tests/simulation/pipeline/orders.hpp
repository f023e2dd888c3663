#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "feeds/lines/datagrams.hpp"
#include "feeds/pillar/channel.hpp"
#include "simulation/pipeline/venues.hpp"

namespace tapeline::simulation::pipeline {

/// A venue's resting orders, whose tops are worked out afresh each time.
class Orders {
 public:
  /// Adds or deletes one, and returns the message that says so.
  std::string change(std::string_view feed, std::uint64_t id, std::int64_t venue_time,
                     Random& random) {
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
    const auto time = static_cast<std::uint64_t>(venue_time);
    if (feed == "iex") {
      return quote_of(order, time, id);
    }
    return feed == "itch" ? itch_of(order, adds, time, id) : pillar_of(order, adds, time, id);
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
  struct Order {
    std::uint64_t id;
    bool is_bid;
    std::uint64_t price;
  };

  static std::string itch_of(const Order& order, bool adds, std::uint64_t time, std::uint64_t id) {
    using test::big_endian;
    const std::string head = big_endian(order.id % 3 == 0 ? 1 : 2, 2) + big_endian(id, 2) +
                             big_endian(time - static_cast<std::uint64_t>(midnight), 6) +
                             big_endian(order.id, 8);
    return adds ? "A" + head + (order.is_bid ? "B" : "S") + big_endian(size_of(order.id), 4) +
                      padded_symbol(order.id) + big_endian(order.price, 4)
                : "D" + head;
  }

  static std::string pillar_of(const Order& order, bool adds, std::uint64_t time,
                               std::uint64_t id) {
    using test::little_endian;
    const std::string head = little_endian(time % second, 4) +
                             little_endian(order.id % 3 == 0 ? 1 : 2, 4) + little_endian(id, 4) +
                             little_endian(order.id, 8);
    return adds ? test::pillar_message(100, head + little_endian(order.price, 4) +
                                                little_endian(size_of(order.id), 4) +
                                                (order.is_bid ? "B" : "S") + "     " + '\0')
                : test::pillar_message(102, head + '\0');
  }

  // Bytes past its end keep it unlike any other.
  [[nodiscard]] std::string quote_of(const Order& order, std::uint64_t time,
                                     std::uint64_t id) const {
    const Top top = tops().at(symbol_of(order.id));
    const auto field = [&top](std::size_t index, std::size_t size) {
      return test::little_endian(static_cast<std::uint64_t>(top[index]), size);
    };
    return "Q" + test::little_endian(0, 1) + test::little_endian(time, 8) +
           padded_symbol(order.id) + field(1, 4) + field(0, 8) + field(2, 8) + field(3, 4) +
           test::little_endian(id, 4);
  }

  std::vector<Order> resting_;
};

}  // namespace tapeline::simulation::pipeline
