// What a GLIMPSE server keeps of ITCH.

#include "feeds/venues/itch/image.hpp"

#include <map>

#include "feeds/io/input/resting_messages.hpp"
#include "feeds/venues/itch/day.hpp"

namespace tapeline::feeds::itch {
namespace {

class Image final : public MarketImage {
 public:
  explicit Image(bool keeps_sideless) noexcept : keeps_sideless_(keeps_sideless) {}

  void add(std::string_view message) override {
    if (!is_whole(message) || add_to_orders(message)) {
      return;
    }
    constexpr std::string_view states = "RHYNh";
    if (const std::size_t rank = states.find(message[0]); rank != std::string_view::npos) {
      // Each of Nasdaq's three markets has halts of its own.
      latest_[{rank, locate_of(message), message[0] == 'h' ? message[19] : ' '}] = message;
    } else if (message[0] == 'S') {
      events_.emplace_back(message);
    }
  }

  void prefetch(std::span<const std::string_view> messages) const noexcept override {
    for (const std::string_view message : messages) {
      if (message.size() >= DayState::shortest_order) {
        orders_.prefetch(ref_of(message));
      }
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
  /// False for a message that is not about an order.
  bool add_to_orders(std::string_view message) {
    switch (message[0]) {
      case 'A':
      case 'F':
        orders_.put(ref_of(message), message);
        return true;
      case 'E':
      case 'C':
      case 'X':
        orders_.reduce(ref_of(message), wire::big<std::uint32_t>(message, 19));
        return true;
      case 'D':
        orders_.erase(ref_of(message));
        return true;
      case 'U':
        replace(message);
        return true;
      default:
        return false;
    }
  }

  void replace(std::string_view message) {
    const auto ref = wire::big<std::uint64_t>(message, 19);
    std::span<char> added = orders_.replace(ref_of(message), ref);
    if (added.empty() && keeps_sideless_) {
      added = orders_.put(ref, std::string("A").append(message, 1, 10).append(25, ' '));
    }
    if (!added.empty()) {
      message.copy(&added[11], 8, 19);
      message.copy(&added[20], 4, 27);
      message.copy(&added[32], 4, 31);
    }
  }

  bool keeps_sideless_;
  std::vector<std::string> events_;
  std::map<std::tuple<std::size_t, std::uint16_t, char>, std::string> latest_;
  RestingMessages orders_{20, std::endian::big};
};

}  // namespace

std::unique_ptr<MarketImage> make_image() { return std::make_unique<Image>(false); }

std::unique_ptr<MarketImage> make_image_for_cuts() { return std::make_unique<Image>(true); }

}  // namespace tapeline::feeds::itch
