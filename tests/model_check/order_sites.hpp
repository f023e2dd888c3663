#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <source_location>
#include <string_view>
#include <vector>

namespace tapeline::model_check {

/// A place in the source that asks for more than relaxed ordering.
struct OrderSite {
  std::string_view file{};
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::memory_order order = std::memory_order_relaxed;

  friend auto operator<=>(const OrderSite&, const OrderSite&) = default;
};

/// Notes every site that runs, and can make one of them relaxed.
class OrderSites {
 public:
  explicit OrderSites(std::optional<OrderSite> weakened = {}) noexcept : weakened_(weakened) {}

  /// The order that the access at `where` is to have.
  [[nodiscard]] std::memory_order visit(std::source_location where, std::memory_order order) {
    const OrderSite site{where.file_name(), where.line(), where.column(), order};
    if (order != std::memory_order_relaxed && std::count(begin(), end(), site) == 0) {
      seen_.at(count_++) = site;
    }
    return site == weakened_ ? std::memory_order_relaxed : order;
  }

  /// In source order.
  [[nodiscard]] std::vector<OrderSite> seen() const {
    std::vector<OrderSite> sites(begin(), end());
    std::ranges::sort(sites);
    return sites;
  }

 private:
  [[nodiscard]] const OrderSite* begin() const noexcept { return seen_.data(); }
  [[nodiscard]] const OrderSite* end() const noexcept { return seen_.data() + count_; }

  std::optional<OrderSite> weakened_;
  // Not a vector: Relacy takes memory that outlives one execution for a leak.
  std::array<OrderSite, 64> seen_{};
  std::size_t count_ = 0;
};

}  // namespace tapeline::model_check
