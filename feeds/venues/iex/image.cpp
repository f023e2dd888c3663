#include "feeds/venues/iex/image.hpp"

#include "feeds/venues/iex/messages.hpp"

namespace tapeline::feeds::iex {

void Image::add(std::string_view message) {
  if (message.starts_with('S')) {
    system_event_ = message;
  } else if (message.size() >= symbol_end && message.size() >= size_for_books(message[0])) {
    add_to(symbols_[symbol_key_of(message)], message);
  }
}

std::vector<std::string> Image::messages() const {
  std::map<std::uint64_t, const Symbol*> by_name;
  for (const auto& [key, symbol] : symbols_) {
    by_name[key] = &symbol;
  }
  std::vector<std::string> all;
  const auto append = [&all](const Symbol& symbol, std::string_view types) {
    for (const char type : types) {
      if (const std::string& latest = symbol.latest[states.find(type)]; !latest.empty()) {
        all.push_back(latest);
      }
    }
  };
  for (const auto& [key, symbol] : by_name) {
    append(*symbol, "D");
  }
  if (!system_event_.empty()) {
    all.push_back(system_event_);
  }
  for (const auto& [key, symbol] : by_name) {
    append(*symbol, "HEOPXQ");
    for (const auto& [place, level] : symbol->levels) {
      all.push_back(level);
    }
    symbol->orders.append_to(all);
    append(*symbol, "I");
  }
  return all;
}

std::string_view Image::order_of(std::string_view execution) const {
  const auto symbol = symbols_.find(symbol_key_of(execution));
  return symbol == symbols_.end()
             ? std::string_view()
             : symbol->second.orders.find(wire::little<std::uint64_t>(execution, 18));
}

void Image::add_to(Symbol& symbol, std::string_view message) {
  const auto order = [message] { return wire::little<std::uint64_t>(message, 18); };
  switch (message[0]) {
    case '8':
    case '5':
      return set_level(symbol, message);
    case 'a':
      symbol.orders.put(order(), message);
      return;
    case 'M':
      if (const std::span<char> added = symbol.orders.replace(order(), order()); !added.empty()) {
        message.copy(&added[26], 12, 26);
      }
      return;
    case 'R':
      return symbol.orders.erase(order());
    case 'L':
      return symbol.orders.reduce(order(), wire::little<std::uint32_t>(message, 26));
    case 'C':
      return symbol.orders.clear();
    default:
      if (const std::size_t state = states.find(message[0]); state != std::string_view::npos) {
        symbol.latest[state] = message;
      }
  }
}

void Image::set_level(Symbol& symbol, std::string_view message) {
  const std::pair place(message[0], wire::little<std::int64_t>(message, 22));
  if (wire::little<std::uint32_t>(message, 18) == 0) {
    symbol.levels.erase(place);
  } else {
    symbol.levels[place].assign(message)[1] = 1;  // Each is flagged complete.
  }
}

std::unique_ptr<MarketImage> make_image() { return std::make_unique<Image>(); }

}  // namespace tapeline::feeds::iex
