#include <algorithm>
#include <initializer_list>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/values/number.hpp"
#include "feeds/io/values/numeral.hpp"
#include "feeds/io/values/scanner.hpp"

namespace tapeline::feeds {
namespace {

using Words = std::initializer_list<std::string_view>;

bool contains_any(std::string_view text, Words pieces) {
  return std::ranges::any_of(
      pieces, [&](std::string_view piece) { return text.find(piece) != std::string_view::npos; });
}

bool spells_any(std::string_view text, Words words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return values::spells(text, word); });
}

std::string_view advise_on_placeholder(std::string_view text) {
  values::Scanner unsigned_text{text};
  unsigned_text.take_sign();
  if (spells_any(unsigned_text.rest, {"inf", "infinity", "\u221e"})) {
    return "is infinite, which no exact number can hold. Correct it, or remove the row.";
  }
  if (spells_any(unsigned_text.rest, {"", "nan", "nat", "null", "none", "nil", "na", "n/a", "#n/a",
                                      "<na>", "\\n", ".", "-", "\u2014"})) {
    return "stands for a missing value. Fill it in, or remove the row.";
  }
  if (text.find_first_not_of('#') == std::string_view::npos) {
    return "is what a spreadsheet shows in a column that is too narrow. Widen the column, and "
           "export it again.";
  }
  if (text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'))) {
    return "is a spreadsheet's error. Correct the formula, and export it again.";
  }
  return {};
}

std::string_view advise_on_malformed(std::string_view text) {
  if (const std::string_view advice = advise_on_placeholder(text); !advice.empty()) {
    return advice;
  }
  if (values::scan_numeral(text, DecimalMark::comma).ok()) {
    return "has a decimal comma or points between thousands, but the input's decimal mark is a "
           "point. Correct it, or add ,decimal=comma to the input.";
  }
  if (values::scan_numeral(text, DecimalMark::point).ok()) {
    return "has a decimal point or commas between thousands, but the input's decimal mark is a "
           "comma. Correct it, or add ,decimal=point to the input.";
  }
  if (contains_any(text, {"$", "\u00a3", "\u00a5", "\u20ac", "\u20b9", "\u20a9", "\u20bd", "\u20bf",
                          "\u00a2", "\uffe5", "USD", "EUR", "GBP", "JPY", "CHF"})) {
    return "has a currency sign. Remove it, or export the column as plain numbers.";
  }
  if (text.ends_with('%')) {
    return "is a percentage. Write it as a plain number, such as 0.05 for 5%.";
  }
  if (text.starts_with('(') && text.ends_with(')')) {
    return "is in brackets, as accountants write a negative. Write it with a minus in front.";
  }
  if (text.ends_with('-') && is_number(text.substr(0, text.size() - 1))) {
    return "has its minus at the end. Write the minus in front.";
  }
  if (contains_any(text, {"\uff10", "\uff11", "\uff12", "\uff13", "\uff14", "\uff15", "\uff16",
                          "\uff17", "\uff18", "\uff19"})) {
    return "has full-width digits. Write it with the ASCII digits 0 to 9.";
  }
  if (text.find_first_not_of("0123456789+-.,' ") == std::string_view::npos &&
      text.find_first_of("+-", 1) == std::string_view::npos) {
    return "is not a number: its digits are not grouped in threes. Write it as 1234567.89.";
  }
  return "is not a number. Write it as 1234.56, or remove the row.";
}

std::string advise(Fault fault, std::string_view text, unsigned places) {
  switch (fault) {
    case Fault::overflow:
      return places == 0 ? "is too large for a signed 64-bit integer. Correct it, or use a larger "
                           "unit."
                         : fmt::format(
                               "is too large for 64 bits with {} decimal places. Correct it, or "
                               "use a larger unit.",
                               places);
    case Fault::too_precise:
      return places == 0 ? "is not a whole number, and nothing is rounded. Correct it, or use a "
                           "smaller unit."
                         : fmt::format(
                               "has more than {} decimal places, and nothing is rounded. Round it "
                               "in the input, or use a smaller unit.",
                               places);
    case Fault::ambiguous_mark:
      return "could have a decimal mark or a thousands mark. Add ,decimal=point or ,decimal=comma "
             "to the input.";
    default:
      return std::string(advise_on_malformed(text));
  }
}

}  // namespace

std::string explain_number(Fault fault, std::string_view text, unsigned places) {
  text = values::trimmed(text);
  if (text.empty()) {
    return "the value is empty. Fill it in, or remove the row.";
  }
  return fmt::format("{} {}", excerpt(text), advise(fault, text, places));
}

}  // namespace tapeline::feeds
