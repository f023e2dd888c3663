// The usual quick ITCH 5.0 book: an array of orders that their references index, and for each side
// a sorted vector of levels. It gives no quotes. At the end it prints each stock's top.
//
// Usage: plain_book FILE

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <ranges>
#include <string>
#include <vector>

#include <sys/mman.h>

#include "day_file.hpp"

namespace {

class Books {
 public:
  Books() : sides_(std::size_t{2} << 16U), symbols_(std::size_t{1} << 16U) {}

  void decode(const char* m) {
    switch (m[0]) {
      case 'R':
        symbols_[u16(m + 1)].assign(m + 11, std::find(m + 11, m + 19, ' '));
        break;
      case 'A':
      case 'F':
        add(u64(m + 11), (2U * u16(m + 1)) + (m[19] == 'S' ? 1 : 0), u32(m + 32), u32(m + 20));
        break;
      case 'D':
        reduce(u64(m + 11), orders_[u64(m + 11)].shares);
        break;
      case 'E':
      case 'C':
      case 'X':
        reduce(u64(m + 11), u32(m + 19));
        break;
      case 'U':
        reduce(u64(m + 11), orders_[u64(m + 11)].shares);
        add(u64(m + 19), orders_[u64(m + 11)].side, u32(m + 31), u32(m + 27));
        break;
      default:
        break;
    }
  }

  void print_tops() const {
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      if (!sides_[side].empty()) {
        const Rung best = sides_[side].back();
        std::cout << symbols_[side / 2] << ',' << "BS"[side % 2] << ',' << std::abs(best.rank)
                  << ',' << sizes_[best.level] << '\n';
      }
    }
  }

 private:
  struct Order {
    std::uint32_t shares;
    std::uint32_t level;
    std::uint32_t side;
  };
  struct Rung {
    std::int32_t rank;  // The price, or for an ask its negative, so that the best is last.
    std::uint32_t level;
  };

  void add(std::uint64_t ref, std::uint32_t side, std::uint32_t price, std::uint32_t shares) {
    const auto rank = static_cast<std::int32_t>(price) * (side % 2 == 0 ? 1 : -1);
    std::vector<Rung>& rungs = sides_[side];
    auto place = std::ranges::find_if(std::views::reverse(rungs), [rank](Rung one) {
                   return one.rank <= rank;
                 }).base();
    if (place == rungs.begin() || std::prev(place)->rank != rank) {
      if (free_.empty()) {
        free_.push_back(static_cast<std::uint32_t>(sizes_.size()));
        sizes_.push_back(0);
      }
      place = std::next(rungs.insert(place, {rank, free_.back()}));
      free_.pop_back();
    }
    orders_[ref] = {shares, std::prev(place)->level, side};
    sizes_[orders_[ref].level] += shares;
  }

  void reduce(std::uint64_t ref, std::uint32_t shares) {
    Order& order = orders_[ref];
    order.shares -= shares;
    sizes_[order.level] -= shares;
    if (sizes_[order.level] == 0) {
      std::vector<Rung>& rungs = sides_[order.side];
      rungs.erase(std::prev(std::ranges::find_if(std::views::reverse(rungs), [&order](Rung one) {
                              return one.level == order.level;
                            }).base()));
      free_.push_back(order.level);
    }
  }

  // Only the pages that references reach are ever touched.
  Order* orders_ = static_cast<Order*>(::mmap(nullptr, sizeof(Order) << 32U, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::vector<std::vector<Rung>> sides_;  // By locate, and then side.
  std::vector<std::string> symbols_;
  std::vector<std::uint32_t> sizes_;  // By level.
  std::vector<std::uint32_t> free_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: plain_book FILE\n";
    return 2;
  }
  std::ifstream file(argv[1], std::ios::binary);
  Books books;
  const bool is_whole = decode_all(file, books);
  books.print_tops();
  return is_whole && std::cout.flush() ? 0 : 1;
}
