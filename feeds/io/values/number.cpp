#include "feeds/io/values/number.hpp"

#include "feeds/io/values/numeral.hpp"

namespace tapeline::feeds {
namespace {

// Out of line, so that the plain path needs no stack frame for a Numeral.
[[gnu::noinline]] Parsed parse_any(std::string_view text, unsigned places,
                                   DecimalMark mark) noexcept {
  const Parsed parsed = values::scale(values::scan_numeral(text, mark), places);
  return parsed.ok() ? parsed : Parsed{.fault = parsed.fault};
}

}  // namespace

DecimalMark evident_mark(std::span<const std::string_view> values) {
  std::int64_t lead_of_point = 0;
  for (const std::string_view text : values) {
    lead_of_point += values::scan_numeral(text, DecimalMark::point).ok() ? 1 : 0;
    lead_of_point -= values::scan_numeral(text, DecimalMark::comma).ok() ? 1 : 0;
  }
  if (lead_of_point == 0) {
    return DecimalMark::unknown;
  }
  return lead_of_point > 0 ? DecimalMark::point : DecimalMark::comma;
}

Parsed parse_scaled(std::string_view text, unsigned places, DecimalMark mark) noexcept {
  if (const std::optional<std::int64_t> value = values::scale_plain(text, places, mark))
      [[likely]] {
    return {.value = *value};
  }
  return parse_any(text, places, mark);
}

Parsed parse_rescaled(std::string_view text, int places, DecimalMark mark, bool round) noexcept {
  values::Numeral numeral = values::scan_numeral(text, mark);
  numeral.exponent += places;
  Parsed number = values::scale(numeral, 0);
  if (round && number.fault == Fault::too_precise) {
    int carry = 0;
    numeral.each_digit(
        [&](unsigned digit, std::int64_t power) { carry += power == -1 && digit >= 5 ? 1 : 0; });
    const bool overflows =
        __builtin_add_overflow(number.value, numeral.negative ? -carry : carry, &number.value);
    number.fault = overflows ? Fault::overflow : Fault::none;
  }
  return number.ok() ? number : Parsed{.fault = number.fault};
}

bool is_number(std::string_view text) noexcept {
  return values::scan_numeral(text, DecimalMark::point).ok() ||
         values::scan_numeral(text, DecimalMark::comma).ok();
}

}  // namespace tapeline::feeds
