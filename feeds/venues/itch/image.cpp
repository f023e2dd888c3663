// What a GLIMPSE server keeps of ITCH.

#include "feeds/venues/itch/image.hpp"

#include <map>

#include "feeds/io/input/resting_messages.hpp"
#include "feeds/venues/itch/day.hpp"

namespace tapeline::feeds::itch {
namespace {

class Image final : public MarketImage {
 public:
  void add(std::string_view message) override {
    if (!is_whole(message)) {
      return;
    }
    constexpr std::string_view states = "RHYNh";
    if (const std::size_t rank = states.find(message[0]); rank != std::string_view::npos) {
      // Each of Nasdaq's three markets has halts of its own.
      latest_[{rank, locate_of(message), message[0] == 'h' ? message[19] : ' '}] = message;
    } else if (message[0] == 'S') {
      events_.emplace_back(message);
    } else {
      add_to_orders(message);
    }
  }

  [[nodiscard]] std::vector<std::string> messages() const override {
    std::vector<std::string> all = events_;
    for (const auto& [key, message] : latest_) {
      all.push_back(message);
    }
    orders_.append_to(all);
    return all;
  }

 private:
  void add_to_orders(std::string_view message) {
    switch (message[0]) {
      case 'A':
      case 'F':
        return orders_.put(ref_of(message), std::string(message));
      case 'E':
      case 'C':
      case 'X':
        return orders_.reduce(ref_of(message), wire::big<std::uint32_t>(message, 19));
      case 'D':
        orders_.take(ref_of(message));
        return;
      case 'U':
        if (std::string added = orders_.take(ref_of(message)); !added.empty()) {
          added.replace(11, 8, message.substr(19, 8));
          added.replace(20, 4, message.substr(27, 4));
          added.replace(32, 4, message.substr(31, 4));
          orders_.put(wire::big<std::uint64_t>(message, 19), std::move(added));
        }
        return;
      default:
        return;
    }
  }

  std::vector<std::string> events_;
  std::map<std::tuple<std::size_t, std::uint16_t, char>, std::string> latest_;
  RestingMessages orders_{20, std::endian::big};
};

}  // namespace

std::unique_ptr<MarketImage> make_image() { return std::make_unique<Image>(); }

}  // namespace tapeline::feeds::itch
