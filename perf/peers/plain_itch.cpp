// An ordinary ITCH 5.0 decoder over std::unordered_map. For an undamaged day file with length
// prefixes, it prints the CSV that Tapeline does.
//
// Usage: plain_itch FILE MIDNIGHT_NS VENUE

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "day_file.hpp"

namespace {

struct Order {
  std::uint32_t price;
  std::uint32_t shares;
  char side;
};

struct Print {
  std::uint64_t match = 0;
  std::optional<std::uint32_t> price{};
  std::optional<std::uint64_t> shares{};
  std::string_view side{};
  std::string_view kind = "trade";
  std::string_view conditions{};
};

struct Sale {
  std::uint64_t match;
  std::optional<std::uint32_t> price;
  std::optional<std::uint64_t> shares;
};

class Decoder {
 public:
  Decoder(std::uint64_t midnight, std::string venue)
      : midnight_(midnight), venue_(std::move(venue)), symbols_(std::size_t{1} << 16U) {
    orders_.reserve(std::size_t{1} << 21U);
    out_ = "ts_event,ts_recv,venue,symbol,price,size,side,kind,trade_id,seq,conditions,flags\n";
  }

  void decode(const char* m) {
    ++position_;
    switch (m[0]) {
      case 'R':
        learn_symbol(m, 11);
        break;
      case 'A':
      case 'F':
        learn_symbol(m, 24);
        orders_[u64(m + 11)] = {u32(m + 32), u32(m + 20), m[19]};
        break;
      case 'D':
        orders_.erase(u64(m + 11));
        break;
      case 'X':
        reduce(u64(m + 11), u32(m + 19));
        break;
      case 'U':
        replace(m);
        break;
      case 'E':
      case 'C':
        execute(m);
        break;
      case 'P':
        learn_symbol(m, 24);
        print(m, {.match = u64(m + 36), .price = u32(m + 32), .shares = u32(m + 20)});
        break;
      case 'Q':
        learn_symbol(m, 19);
        if (u64(m + 11) != 0) {
          print(m, {.match = u64(m + 31),
                    .price = u32(m + 27),
                    .shares = u64(m + 11),
                    .kind = "cross",
                    .conditions = {m + 39, 1}});
        }
        break;
      case 'B':
        cancel(m);
        break;
      default:
        break;
    }
  }

  void flush() {
    std::cout.write(out_.data(), static_cast<std::streamsize>(out_.size()));
    out_.clear();
  }

 private:
  void learn_symbol(const char* m, std::size_t offset) {
    if (std::string& symbol = symbols_[u16(m + 1)]; symbol.empty()) {
      const std::string_view field(m + offset, 8);
      symbol = field.substr(0, field.find_last_not_of(' ') + 1);
    }
  }

  std::optional<Order> reduce(std::uint64_t ref, std::uint32_t shares) {
    const auto found = orders_.find(ref);
    if (found == orders_.end()) {
      return std::nullopt;
    }
    const Order order = found->second;
    if (order.shares > shares) {
      found->second.shares -= shares;
    } else {
      orders_.erase(found);
    }
    return order;
  }

  void replace(const char* m) {
    char side = ' ';
    if (const auto old = orders_.find(u64(m + 11)); old != orders_.end()) {
      side = old->second.side;
      orders_.erase(old);
    }
    orders_[u64(m + 19)] = {u32(m + 31), u32(m + 27), side};
  }

  void execute(const char* m) {
    Print trade{.match = u64(m + 23), .shares = u32(m + 19)};
    if (const std::optional<Order> order = reduce(u64(m + 11), u32(m + 19))) {
      trade.price = order->price;
      if (order->side == 'B' || order->side == 'S') {
        trade.side = order->side == 'B' ? "S" : "B";
      }
    }
    if (m[0] == 'C') {
      trade.price = u32(m + 32);
    }
    if (m[0] == 'E' || m[31] == 'Y') {
      print(m, trade);
    }
  }

  // Match numbers rise through the day.
  void cancel(const char* m) {
    Print broken{.match = u64(m + 11), .kind = "cancel"};
    if (const auto sale = std::ranges::lower_bound(sales_, broken.match, {}, &Sale::match);
        sale != sales_.end() && sale->match == broken.match) {
      broken.price = std::exchange(sale->price, std::nullopt);
      broken.shares = std::exchange(sale->shares, std::nullopt);
    }
    print(m, broken);
  }

  void print(const char* m, const Print& trade) {
    if (trade.kind != "cancel") {
      sales_.push_back({trade.match, trade.price, trade.shares});
    }
    const std::string& symbol = symbols_[u16(m + 1)];
    put(midnight_ + (u64(m + 3) & 0xffff'ffff'ffffU));
    out_.append(",,").append(venue_).append(",").append(symbol);
    if (symbol.empty()) {
      out_ += '#';
      put(u16(m + 1));
    }
    out_ += ',';
    if (trade.price) {
      put_price(*trade.price);
    }
    out_ += ',';
    if (trade.shares) {
      put(*trade.shares);
    }
    out_.append(",").append(trade.side).append(",").append(trade.kind).append(",");
    put(trade.match);
    out_ += ',';
    put(position_);
    out_.append(",").append(trade.conditions).append(trade.price ? "," : ",no_price");
    if (symbol.empty()) {
      out_ += trade.price ? "no_symbol" : "|no_symbol";
    }
    out_ += '\n';
    if (out_.size() >= buffer_size) {
      flush();
    }
  }

  void put(std::uint64_t number) {
    std::array<char, 20> digits;
    out_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }

  void put_price(std::uint32_t price) {
    put(price / 10'000);
    if (price % 10'000 != 0) {
      put(10'000 + price % 10'000);  // The leading 1 keeps the zeros, and becomes the point.
      out_[out_.size() - 5] = '.';
      out_.resize(out_.find_last_not_of('0') + 1);
    }
  }

  std::uint64_t midnight_;
  std::string venue_;
  std::vector<Sale> sales_;
  std::vector<std::string> symbols_;
  std::unordered_map<std::uint64_t, Order> orders_;
  std::uint64_t position_ = 0;
  std::string out_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  std::uint64_t midnight = 0;
  if (arguments.size() != 3 ||
      std::from_chars(arguments[1].data(), arguments[1].data() + arguments[1].size(), midnight)
              .ec != std::errc()) {
    std::cerr << "Usage: plain_itch FILE MIDNIGHT_NS VENUE\n";
    return 2;
  }
  std::ifstream file(arguments[0], std::ios::binary);
  Decoder decoder(midnight, arguments[2]);
  const bool is_whole = decode_all(file, decoder);
  decoder.flush();
  if (!is_whole || !std::cout.flush()) {
    std::cerr << "plain_itch: cannot read all of " << arguments[0] << ", or write its trades\n";
    return 1;
  }
  return 0;
}
