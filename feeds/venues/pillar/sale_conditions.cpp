#include "feeds/venues/pillar/sale_conditions.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::pillar {

Sale SaleConditions::read(std::string_view codes) {
  std::array<char, conditions_size> padded{};
  codes.copy(padded.data(), padded.size());
  const auto key = wire::little<std::uint32_t>(padded.data());
  if (const auto known = known_.find(key); known != known_.end()) [[likely]] {
    return known->second;
  }
  std::string text(codes);
  std::ranges::replace(text, '\0', ' ');
  const bool is_auction = text.find_first_of("O56") != std::string::npos;
  // An auction's own print bears its shares, even if it also sets the official price.
  const bool is_announcement = !is_auction && text.find_first_of("QM9") != std::string::npos;
  const Sale sale{stream_.conditions(text), is_auction, is_announcement};
  known_.emplace(key, sale);
  return sale;
}

bool are_sale_conditions(std::string_view codes, std::int64_t sent) noexcept {
  constexpr std::int64_t start_of_2022 = 1'640'995'200'000'000'000;
  // Only the first is held to NYSE's list, so that a new code does not cost the other three.
  const auto is_code = [](char code) {
    return code == ' ' || (code >= '@' && code <= 'Z') || (code >= '0' && code <= '9');
  };
  return sent >= start_of_2022 && codes.size() == conditions_size &&
         codes.find_first_of("@ CNR") == 0 && std::ranges::all_of(codes, is_code);
}

}  // namespace tapeline::feeds::pillar
