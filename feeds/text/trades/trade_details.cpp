#include "feeds/text/trades/trade_details.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include <tapeline/feeds/words.hpp>

#include "feeds/io/values/digit_words.hpp"

namespace tapeline::feeds {
namespace {

template <std::size_t size>
std::optional<std::size_t> place_of(std::string_view word,
                                    const std::array<std::string_view, size>& words) {
  const auto found = std::ranges::find(words, word);
  return found == words.end() ? std::nullopt : std::optional<std::size_t>(found - words.begin());
}

bool read_flags(std::string_view text, Trade& trade) {
  for (std::size_t at = 0, end = 0; at <= text.size(); at = end + 1) {
    end = std::min(text.find('|', at), text.size());
    const std::optional<std::size_t> flag = place_of(text.substr(at, end - at), flag_words);
    if (!flag) {
      return false;
    }
    trade.set(static_cast<TradeFlag>(*flag));
  }
  return true;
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

const std::array<TradeDetail, 3> trade_details{{
    {Role::trade_id, "trade_id", read_count<&Trade::trade_id, TradeField::trade_id>,
     "a whole number in digits"},
    {Role::seq, "seq", read_count<&Trade::seq, TradeField::seq>, "a whole number in digits"},
    {Role::flags, "flags", read_flags, "a list of flags such as late|gap"},
}};

}  // namespace tapeline::feeds
