// What NYSE's refresh server keeps of the Integrated, BBO or Trades feed.

#include "feeds/venues/pillar/image.hpp"

#include <map>
#include <set>

#include "feeds/io/input/index_table.hpp"
#include "feeds/io/input/resting_messages.hpp"
#include "feeds/venues/pillar/requests.hpp"

namespace tapeline::feeds::pillar {
namespace {

class Image final : public MarketImage {
 public:
  void add(std::string_view bytes) override {
    const Message message{bytes};
    if (bytes.size() >= 16 && message.type() == Type::time_reference) {
      bytes.copy(&refresh_[message_header_size], 4, 12);
    } else if (const auto index = symbol_of(bytes);
               index && bytes.size() >= least_size_for_books(message.type())) {
      add_to(symbols_[*index], message);
      if (message.type() == Type::mapping) {
        mapped_.insert(*index);
      }
    }
  }

  void prefetch(std::span<const std::string_view> messages) const noexcept override {
    for (const std::string_view bytes : messages) {
      const Message message{bytes};
      if (const Symbol* const symbol =
              bytes.size() >= 24 ? symbols_.find(message.at(8)) : nullptr) {
        symbol->orders.prefetch(message.at<std::uint64_t>(16));
      }
    }
  }

  /// Each symbol's begin with its mapping.
  [[nodiscard]] std::vector<std::string> messages() const override {
    std::vector<std::string> all;
    for (const std::uint32_t index : mapped_) {
      const Symbol& symbol = symbols_[index];
      for (const auto& [type, message] : symbol.latest) {
        all.push_back(message);
      }
      symbol.orders.append_to(all);
    }
    return all;
  }

 private:
  struct Symbol {
    std::map<Type, std::string> latest{};
    RestingMessages orders{32, std::endian::little};  // As messages of a refresh.
  };

  void add_to(Symbol& symbol, const Message& message) {
    const std::string_view bytes = message.bytes;
    const auto id_at = [&message](std::size_t offset) { return message.at<std::uint64_t>(offset); };
    switch (message.type()) {
      case Type::add_order:
        // A refresh has the same fields after a second of its own.
        bytes.copy(&refresh_[8], 35, message_header_size);
        symbol.orders.put(id_at(16), refresh_);
        return;
      case Type::add_order_refresh:
        symbol.orders.put(id_at(20), message_of(Type::add_order_refresh, bytes.substr(4, 39)));
        return;
      case Type::modify_order:
        return replace(symbol, id_at(16), bytes.substr(16, 16));
      case Type::replace_order:
        return replace(symbol, id_at(16), bytes.substr(24, 16));
      case Type::delete_order:
        return symbol.orders.erase(id_at(16));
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
    const std::span<char> added = symbol.orders.replace(id, wire::little<std::uint64_t>(terms, 0));
    if (!added.empty()) {
      terms.copy(&added[20], terms.size());
    }
  }

  static void clear(Symbol& symbol) {
    symbol.orders.clear();
    symbol.latest.erase(Type::quote);
  }

  /// It has the latest second, and room for the fields of an add.
  std::string refresh_ = message_of(Type::add_order_refresh, std::string(39, '\0'));
  mutable IndexTable<Symbol> symbols_{std::pmr::get_default_resource()};  // Looking one up adds it.
  std::set<std::uint32_t> mapped_;
};

}  // namespace

std::unique_ptr<MarketImage> make_image() { return std::make_unique<Image>(); }

}  // namespace tapeline::feeds::pillar
