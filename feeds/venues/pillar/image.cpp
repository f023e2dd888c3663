// What NYSE's refresh server keeps of the Integrated, BBO or Trades feed.

#include "feeds/venues/pillar/image.hpp"

#include <map>

#include "feeds/io/input/resting_messages.hpp"
#include "feeds/venues/pillar/requests.hpp"

namespace tapeline::feeds::pillar {
namespace {

class Image final : public MarketImage {
 public:
  void add(std::string_view bytes) override {
    const Message message{bytes};
    if (bytes.size() >= 16 && message.type() == Type::time_reference) {
      second_ = bytes.substr(12, 4);
    } else if (const auto index = symbol_of(bytes);
               index && bytes.size() >= least_size_for_books(message.type())) {
      add_to(symbols_[*index], message);
    }
  }

  /// Each symbol's begin with its mapping.
  [[nodiscard]] std::vector<std::string> messages() const override {
    std::vector<std::string> all;
    for (const auto& [index, symbol] : symbols_) {
      if (symbol.latest.contains(Type::mapping)) {
        for (const auto& [type, message] : symbol.latest) {
          all.push_back(message);
        }
        symbol.orders.append_to(all);
      }
    }
    return all;
  }

 private:
  struct Symbol {
    std::map<Type, std::string> latest{};
    RestingMessages orders{32, std::endian::little};  // As messages of a refresh.
  };

  void add_to(Symbol& symbol, const Message& message) const {
    const std::string_view bytes = message.bytes;
    const auto id_at = [&message](std::size_t offset) { return message.at<std::uint64_t>(offset); };
    switch (message.type()) {
      case Type::add_order:
        // A refresh has the same fields after a second of its own.
        return symbol.orders.put(id_at(16), message_of(Type::add_order_refresh,
                                                       second_ + std::string(bytes.substr(4, 35))));
      case Type::add_order_refresh:
        return symbol.orders.put(id_at(20), std::string(bytes));
      case Type::modify_order:
        return replace(symbol, id_at(16), bytes.substr(16, 16));
      case Type::replace_order:
        return replace(symbol, id_at(16), bytes.substr(24, 16));
      case Type::delete_order:
        symbol.orders.take(id_at(16));
        return;
      case Type::execution:
        return symbol.orders.reduce(id_at(16), message.at(32));
      case Type::symbol_clear:
        return clear(symbol);
      default:
        if (message.type() == Type::security_status && bytes[20] == 'X') {
          clear(symbol);
        }
        symbol.latest[message.type()] = bytes;
    }
  }

  /// `terms` are an id, a price and a volume.
  static void replace(Symbol& symbol, std::uint64_t id, std::string_view terms) {
    if (std::string added = symbol.orders.take(id); !added.empty()) {
      symbol.orders.put(wire::little<std::uint64_t>(terms, 0), added.replace(20, 16, terms));
    }
  }

  static void clear(Symbol& symbol) {
    symbol.orders.clear();
    symbol.latest.erase(Type::quote);
  }

  std::string second_ = std::string(4, '\0');
  std::map<std::uint32_t, Symbol> symbols_;
};

}  // namespace

std::unique_ptr<MarketImage> make_image() { return std::make_unique<Image>(); }

}  // namespace tapeline::feeds::pillar
