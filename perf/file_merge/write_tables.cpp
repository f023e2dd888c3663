// Writes the benchmark's inputs. The trades depend only on their count and order, so every style
// spells the same ones.

#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr std::string_view usage =
    "usage: write_tables ROWS sorted|nearly|shuffled plain|bare|iso|semicolons|quoted|crlf FILE...";

enum class Order : std::uint8_t { sorted, nearly, shuffled };

struct Style {
  bool header = true;
  bool iso_times = false;
  std::string_view before{};
  std::string_view between = ",";
  std::string_view after = "\n";
};

Order order_named(std::string_view name) {
  if (name == "sorted") {
    return Order::sorted;
  }
  if (name == "nearly") {
    return Order::nearly;
  }
  if (name == "shuffled") {
    return Order::shuffled;
  }
  throw std::invalid_argument(std::string(usage));
}

Style style_named(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Style>, 6> styles{{
      {"plain", {}},
      {"bare", {.header = false}},
      {"iso", {.iso_times = true}},
      {"semicolons", {.between = ";"}},
      {"quoted", {.before = "\"", .between = "\",\"", .after = "\"\n"}},
      {"crlf", {.after = "\r\n"}},
  }};
  for (const auto& [known, style] : styles) {
    if (known == name) {
      return style;
    }
  }
  throw std::invalid_argument(std::string(usage));
}

struct Trade {
  std::uint64_t time;
  std::string_view symbol;
  std::uint64_t price;  // In ten-thousandths.
  std::uint64_t size;
  std::string_view venue;
  std::uint64_t id;  // Unique and rising, so that two tied rows cannot swap unnoticed.
};

class Market {
 public:
  Market(std::uint64_t rows, Order order) : rows_(rows), order_(order) {}

  // The standard fixes the engine's output but not that of its distributions.
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  Trade next() {
    static constexpr std::array<std::string_view, 8> symbols{"AAPL", "MSFT", "IBM",   "F",
                                                             "NVDA", "SPY",  "BRK.B", "GOOGL"};
    static constexpr std::array<std::string_view, 4> venues{"XNYS", "XNAS", "ARCX", "IEXG"};
    return {.time = next_time(),
            .symbol = symbols[below(symbols.size())],
            .price = 100'000 + 25 * below(200'000),
            .size = 1 + below(2000),
            .venue = venues[below(venues.size())],
            .id = ++count_};
  }

 private:
  static constexpr std::uint64_t opening = 1'773'063'000'000'000'000;  // 2026-03-09T13:30:00Z
  static constexpr std::uint64_t mean_step = 2'000'000;  // Ten million trades fill a session.

  // About one trade in twenty ties with another.
  std::uint64_t next_time() {
    if (order_ == Order::shuffled) {
      return opening + below(20 * rows_) * (mean_step / 20 + 1);
    }
    clock_ += below(20) == 0 ? 0 : below(2 * mean_step);
    const bool is_late = order_ == Order::nearly && below(50) == 0;
    return is_late ? clock_ - below(1000 * mean_step) : clock_;
  }

  std::uint64_t rows_;
  Order order_;
  std::mt19937_64 random_{1};
  std::uint64_t clock_ = opening;
  std::uint64_t count_ = 0;
};

class Table {
 public:
  Table(const char* path, const Style& style) : file_(path, std::ios::binary), style_(style) {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
    if (style_.header) {
      text_ += style_.before;
      for (const std::string_view column : {"ts", "symbol", "price", "size", "venue"}) {
        text_.append(column).append(style_.between);
      }
      text_.append("id").append(style_.after);
    }
  }

  void add(const Trade& trade) {
    text_ += style_.before;
    add_time(trade.time);
    text_.append(style_.between).append(trade.symbol).append(style_.between);
    add_number(trade.price / 10'000, 1, ".");
    add_number(trade.price % 10'000, 4, style_.between);
    add_number(trade.size, 1, style_.between);
    text_.append(trade.venue).append(style_.between);
    add_number(trade.id, 1, style_.after);
    if (text_.size() >= std::size_t{256} << 10U) {
      flush();
    }
  }

  void flush() {
    file_ << text_ << std::flush;
    text_.clear();
  }

 private:
  void add_number(std::uint64_t number, std::size_t width, std::string_view next) {
    std::array<char, 20> room{};
    const std::string_view digits(room.data(), std::to_chars(room.begin(), room.end(), number).ptr);
    if (digits.size() < width) {
      text_.append(width - digits.size(), '0');
    }
    text_.append(digits).append(next);
  }

  void add_time(std::uint64_t time) {
    if (!style_.iso_times) {
      add_number(time, 1, "");
      return;
    }
    const std::uint64_t second = time / 1'000'000'000;
    const std::chrono::year_month_day date{
        std::chrono::sys_days{std::chrono::days{second / 86'400}}};
    add_number(static_cast<std::uint64_t>(static_cast<int>(date.year())), 4, "-");
    add_number(static_cast<unsigned>(date.month()), 2, "-");
    add_number(static_cast<unsigned>(date.day()), 2, "T");
    add_number(second / 3600 % 24, 2, ":");
    add_number(second / 60 % 60, 2, ":");
    add_number(second % 60, 2, ".");
    add_number(time % 1'000'000'000, 9, "Z");
  }

  std::ofstream file_;
  Style style_;
  std::string text_;
};

void write_tables(std::span<char*> arguments) {
  if (arguments.size() < 5) {
    throw std::invalid_argument(std::string(usage));
  }
  const std::uint64_t rows = std::stoull(arguments[1]);
  Market market(rows, order_named(arguments[2]));
  const Style style = style_named(arguments[3]);
  std::vector<Table> tables;
  for (const char* path : arguments.subspan(4)) {
    tables.emplace_back(path, style);
  }
  for (std::uint64_t row = 0; row < rows; ++row) {
    const Trade trade = market.next();
    tables[market.below(tables.size())].add(trade);
  }
  for (Table& table : tables) {
    table.flush();
  }
}

}  // namespace

int main(int count, char** arguments) {
  try {
    write_tables({arguments, static_cast<std::size_t>(count)});
    return 0;
  } catch (const std::ios::failure&) {
    std::cerr << "write_tables: cannot write a table. Check the paths and the free space.\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
