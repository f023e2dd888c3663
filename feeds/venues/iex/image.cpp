// What a SNAP server keeps of TOPS, DEEP or DEEP+.

#include "feeds/venues/iex/image.hpp"

#include <map>

#include "feeds/io/input/resting_messages.hpp"
#include "feeds/venues/iex/messages.hpp"

namespace tapeline::feeds::iex {
namespace {

class Image final : public MarketImage {
 public:
  void add(std::string_view message) override {
    if (message.starts_with('S')) {
      system_event_ = message;
    } else if (message.size() >= symbol_end && message.size() >= size_for_books(message[0])) {
      add_to(symbols_[std::string(message.substr(10, 8))], message);
    }
  }

  [[nodiscard]] std::vector<std::string> messages() const override {
    std::vector<std::string> all;
    const auto append = [&all](const Symbol& symbol, std::string_view types) {
      for (const char type : types) {
        if (const auto found = symbol.latest.find(type); found != symbol.latest.end()) {
          all.push_back(found->second);
        }
      }
    };
    for (const auto& [name, symbol] : symbols_) {
      append(symbol, "D");
    }
    if (!system_event_.empty()) {
      all.push_back(system_event_);
    }
    for (const auto& [name, symbol] : symbols_) {
      append(symbol, "HEOPXQ");
      for (const auto& [place, level] : symbol.levels) {
        all.push_back(level);
      }
      symbol.orders.append_to(all);
      append(symbol, "I");
    }
    return all;
  }

 private:
  struct Symbol {
    std::map<char, std::string> latest{};                           // By type.
    std::map<std::pair<char, std::int64_t>, std::string> levels{};  // By side and price.
    RestingMessages orders{26, std::endian::little};
  };

  static void add_to(Symbol& symbol, std::string_view message) {
    const auto order = [message] { return wire::little<std::uint64_t>(message, 18); };
    switch (message[0]) {
      case '8':
      case '5':
        return set_level(symbol, message);
      case 'a':
        return symbol.orders.put(order(), std::string(message));
      case 'M':
        if (std::string added = symbol.orders.take(order()); !added.empty()) {
          symbol.orders.put(order(), added.replace(26, 12, message.substr(26, 12)));
        }
        return;
      case 'R':
        symbol.orders.take(order());
        return;
      case 'L':
        return symbol.orders.reduce(order(), wire::little<std::uint32_t>(message, 26));
      case 'C':
        return symbol.orders.clear();
      default:
        symbol.latest[message[0]] = message;
    }
  }

  static void set_level(Symbol& symbol, std::string_view message) {
    const std::pair place(message[0], wire::little<std::int64_t>(message, 22));
    if (wire::little<std::uint32_t>(message, 18) == 0) {
      symbol.levels.erase(place);
    } else {
      symbol.levels[place].assign(message)[1] = 1;  // Each is flagged complete.
    }
  }

  std::string system_event_;
  std::map<std::string, Symbol> symbols_;
};

}  // namespace

std::unique_ptr<MarketImage> make_image() { return std::make_unique<Image>(); }

}  // namespace tapeline::feeds::iex
