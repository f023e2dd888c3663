#include "protocols/pillar/sale_conditions.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <tapeline/feeds/detail/wire.hpp>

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
  const Sale sale{outlet_->conditions(text), is_auction, is_announcement};
  known_.emplace(key, sale);
  return sale;
}

bool are_sale_conditions(std::string_view codes, std::int64_t sent) noexcept {
  constexpr std::int64_t start_of_2022 = 1'640'995'200'000'000'000;
  static constexpr std::array<std::string_view, conditions_size> valid{"@ CNR", " FO56479", " TUZ",
                                                                       " IQMVPW@"};
  return sent >= start_of_2022 &&
         std::ranges::equal(codes, valid, [](char code, std::string_view allowed) {
           return std::ranges::find(allowed, code) != allowed.end();
         });
}

}  // namespace tapeline::feeds::pillar
