#include "feeds/text/trades/trade_details.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include <tapeline/feeds/words.hpp>

#include "feeds/io/values/digit_words.hpp"

namespace tapeline::feeds {
namespace {

bool read_flags(std::string_view text, Trade& trade) {
  const std::optional<unsigned> bits = parse_flags(text, flag_words);
  for (unsigned flag = 0; flag < flag_words.size(); ++flag) {
    if (((bits.value_or(0) >> flag) & 1U) != 0) {
      trade.set(static_cast<TradeFlag>(flag));
    }
  }
  return bits.has_value();
}

template <std::uint64_t Trade::* member, TradeField field>
bool read_count(std::string_view text, Trade& trade) {
  const std::optional<std::uint64_t> count = parse_count(text);
  trade.*member = count.value_or(0);
  trade.set_known(field, count.has_value());
  return count.has_value();
}

}  // namespace

std::optional<std::uint64_t> parse_count(std::string_view text) noexcept {
  std::uint64_t count = 0;
  if (text.size() - 1 < 19 && values::add_digits(text, 0, count) == text.size()) [[likely]] {
    return count;
  }
  // A data frame with a missing value writes every integer as 17.0.
  text.remove_suffix(text.ends_with(".0") ? 2 : 0);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc{} && end == text.end() ? std::optional(count) : std::nullopt;
}

std::optional<unsigned> parse_flags(std::string_view text,
                                    std::span<const std::string_view> words) noexcept {
  unsigned bits = 0;
  for (std::size_t at = 0, end = 0; at <= text.size(); at = end + 1) {
    end = std::min(text.find('|', at), text.size());
    const auto found = std::ranges::find(words, text.substr(at, end - at));
    if (found == words.end()) {
      return std::nullopt;
    }
    bits |= 1U << static_cast<unsigned>(found - words.begin());
  }
  return bits;
}

const std::array<TradeDetail, 3> trade_details{{
    {Role::trade_id, "trade_id", read_count<&Trade::trade_id, TradeField::trade_id>,
     "a whole number in digits"},
    {Role::seq, "seq", read_count<&Trade::seq, TradeField::seq>, "a whole number in digits"},
    {Role::flags, "flags", read_flags, "a list of flags such as late|gap"},
}};

}  // namespace tapeline::feeds
