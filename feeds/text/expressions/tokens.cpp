#include "feeds/text/expressions/tokens.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/expressions/term.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::feeds::expressions {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr std::array<std::string_view, 8> keywords{"and", "or",   "not",  "in",
                                                   "is",  "null", "true", "false"};
// A sign comes before any that begins it.
constexpr std::array<std::string_view, 18> signs{"==", "!=", "<>", "<=", ">=", "<", ">", "=", "+",
                                                 "-",  "*",  "/",  "%",  "(",  ")", "[", "]", ","};
constexpr std::array<Pair, 9> mistakes{{{"&", "write 'and'."},
                                        {"|", "write 'or'."},
                                        {"!", "write 'not'."},
                                        {":", "a time goes in quotes, as in ts_event >= '09:30'."},
                                        {"\u2018", "this is a curly quote. Use a straight one."},
                                        {"\u2019", "this is a curly quote. Use a straight one."},
                                        {"\u201c", "this is a curly quote. Use a straight one."},
                                        {"\u201d", "this is a curly quote. Use a straight one."},
                                        {"\u00a0", "this is a no-break space. Use a plain one."}}};
constexpr std::array<std::pair<std::string_view, std::int64_t>, 7> time_units{
    {{"", 1},
     {"ns", 1},
     {"us", 1'000},
     {"ms", 1'000'000},
     {"s", 1'000'000'000},
     {"m", 60'000'000'000},
     {"h", 3'600'000'000'000}}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

class Tokeniser {
 public:
  explicit Tokeniser(std::string_view text) noexcept : text_(text) {}

  Token next() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    const std::size_t start = at_;
    const std::string_view rest = text_.substr(at_);
    if (rest.empty()) {
      return {.at = start};
    }
    if (rest[0] == '\'' || rest[0] == '"' || rest[0] == '`') {
      return {rest[0] == '`' ? Token::Kind::name : Token::Kind::text, start, take_quoted()};
    }
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      return take_number();
    }
    if (const std::string_view word = take_word(); !word.empty()) {
      return std::ranges::count(keywords, folded(word)) > 0
                 ? Token{Token::Kind::sign, start, folded(word)}
                 : Token{Token::Kind::name, start, std::string(word)};
    }
    const auto* const sign =
        std::ranges::find_if(signs, [rest](std::string_view one) { return rest.starts_with(one); });
    if (sign == signs.end()) {
      throw error_at(text_, at_,
                     advice().empty() ? "this sign means nothing here. Put a text in 'quotes', and "
                                        "an unusual name in `backticks`."
                                      : advice());
    }
    at_ += sign->size();
    return {Token::Kind::sign, start, std::string(*sign)};
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const noexcept {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] std::string_view advice() const noexcept {
    const auto* const found = std::ranges::find_if(mistakes, [this](const Pair& mistake) {
      return text_.substr(at_).starts_with(mistake.first);
    });
    return found == mistakes.end() ? "" : found->second;
  }

  std::string_view take_word() noexcept {
    const auto is_letter = [](char c) {
      return c == '_' || is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
             static_cast<unsigned char>(c) >= 0x80;
    };
    const std::size_t start = at_;
    while (is_letter(peek()) && advice().empty()) {
      ++at_;
    }
    return text_.substr(start, at_ - start);
  }

  std::string take_quoted() {
    const std::size_t start = at_;
    const char quote = peek();
    std::string value;
    while (peek() == quote) {
      const std::size_t close = text_.find(quote, at_ + 1);
      if (close == std::string_view::npos) {
        throw error_at(text_, start, "this quote is never closed. Within a text, write one twice.");
      }
      value.append(at_ == start ? 0 : 1, quote).append(text_.substr(at_ + 1, close - at_ - 1));
      at_ = close + 1;
    }
    return value;
  }

  void take_digits(std::string& digits) {
    for (; is_digit(peek()) || peek() == '.' || (peek() == '_' && is_digit(peek(1))); ++at_) {
      digits.append(peek() == '_' ? 0 : 1, peek());
    }
  }

  Token take_number() {
    Token token{Token::Kind::number, at_};
    take_digits(token.text);
    const std::size_t sign = peek(1) == '-' || peek(1) == '+' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      token.text.append(text_.substr(at_, 1 + sign));
      at_ += 1 + sign;
      take_digits(token.text);
    }
    const auto* const unit = std::ranges::find(time_units, take_word(),
                                               &std::pair<std::string_view, std::int64_t>::first);
    const bool is_number = unit != time_units.end() &&
                           parse(token.text, DecimalMark::point, token.number) == Outcome::known;
    const std::optional<Fraction> value =
        is_number ? product(token.number, {unit->second}) : std::nullopt;
    if (!value) {
      throw error_at(text_, token.at,
                     fmt::format("{} is not a number of up to 38 digits, or a time such as 5ms.",
                                 excerpt(text_.substr(token.at, at_ - token.at))));
    }
    token.number = value->is_whole() ? Fraction{value->floor()} : *value;
    return token;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  Tokeniser tokeniser(text);
  std::vector<Token> tokens{tokeniser.next()};
  while (tokens.back().kind != Token::Kind::end) {
    tokens.push_back(tokeniser.next());
  }
  return tokens;
}

}  // namespace tapeline::feeds::expressions
