#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>

#include <tapeline/feeds/protocol.hpp>

namespace tapeline::feeds::pillar {

inline constexpr std::size_t conditions_size = 4;

/// What up to four sale conditions say about a print.
struct Sale {
  std::uint16_t conditions = 0;  ///< For a Trade.
  bool is_auction = false;
  bool is_announcement = false;  ///< Of an official price, whose shares were printed already.
};

/// Reads each set of sale conditions once.
class SaleConditions {
 public:
  explicit SaleConditions(FeedStream stream) : stream_(stream), known_(stream.memory()) {}

  [[nodiscard]] Sale read(std::string_view codes);

 private:
  FeedStream stream_;
  std::pmr::unordered_map<std::uint32_t, Sale> known_;
};

/// Whether the last four bytes of an execution are sale conditions. Until 2022 they were a binary
/// number, in a message of the same type and size.
[[nodiscard]] bool are_sale_conditions(std::string_view codes, std::int64_t sent) noexcept;

}  // namespace tapeline::feeds::pillar
