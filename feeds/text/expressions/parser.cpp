// From the loosest: or, and, not, comparisons, + -, * / %, a sign.

#include <algorithm>
#include <initializer_list>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/expressions/term.hpp"
#include "feeds/text/expressions/tokens.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::feeds::expressions {
namespace {

// Both bound the depth of the stack.
constexpr std::size_t deepest = 64;
constexpr std::size_t most_operators = 256;

using Kind = Token::Kind;

std::optional<Relation> relation_of(const Token& token) {
  const std::map<std::string, Relation> relations{{"==", {.equal = true}},
                                                  {"=", {.equal = true}},
                                                  {"!=", {.less = true, .greater = true}},
                                                  {"<>", {.less = true, .greater = true}},
                                                  {"<", {.less = true}},
                                                  {"<=", {.less = true, .equal = true}},
                                                  {">", {.greater = true}},
                                                  {">=", {.equal = true, .greater = true}}};
  const auto found = relations.find(token.text);
  return token.kind == Kind::sign && found != relations.end() ? std::optional(found->second)
                                                              : std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), tokens_(tokens_of(text)) {}

  Term whole() {
    Term term = either();
    if (next().kind != Kind::end) {
      throw unexpected("an operator such as ==, 'and' or 'or'");
    }
    return term;
  }

 private:
  using Level = Term (Parser::*)();

  [[nodiscard]] const Token& next() const noexcept { return tokens_[next_]; }
  bool take(std::string_view sign) noexcept {
    const bool is_next = next().kind == Kind::sign && next().text == sign;
    next_ += is_next ? 1 : 0;
    return is_next;
  }
  void require(std::string_view sign) {
    if (!take(sign)) {
      throw unexpected(fmt::format("'{}'", sign));
    }
  }
  [[nodiscard]] ExpressionError unexpected(std::string_view wanted) const {
    return error_at(text_, next().at,
                    next().kind == Kind::end
                        ? fmt::format("it ends too soon. Add {}.", wanted)
                        : fmt::format("{} stands where {} should.", excerpt(next().text), wanted));
  }

  template <class... Operands>
  Term make(Op op, std::size_t at, Operands... operands) {
    if (++operators_ > most_operators) {
      throw error_at(text_, at,
                     fmt::format("it has over {} operators. For many values, write symbol in "
                                 "('A', 'B').",
                                 most_operators));
    }
    Term term{op, at};
    (term.operands.push_back(std::move(operands)), ...);
    return term;
  }

  Term nested(Level level) {
    if (++depth_ > deepest) {
      throw error_at(text_, next().at, fmt::format("it nests over {} deep. Flatten it.", deepest));
    }
    Term term = (this->*level)();
    --depth_;
    return term;
  }

  Term chain(Level level, std::initializer_list<std::pair<std::string_view, Op>> signs) {
    for (Term term = (this->*level)();;) {
      const std::size_t at = next().at;
      const auto* const sign =
          std::ranges::find_if(signs, [this](const auto& one) { return take(one.first); });
      if (sign == signs.end()) {
        return term;
      }
      term = make(sign->second, at, std::move(term), (this->*level)());
    }
  }

  Term either() { return chain(&Parser::both, {{"or", Op::either}}); }
  Term both() { return chain(&Parser::inverted, {{"and", Op::both}}); }
  Term inverted() {
    const std::size_t at = next().at;
    return take("not") ? make(Op::invert, at, nested(&Parser::inverted)) : comparison();
  }

  Term comparison() {
    Term left = sum_of_terms();
    const std::size_t at = next().at;
    if (const std::optional<Relation> relation = relation_of(next())) {
      ++next_;
      Term term = make(Op::compare, at, std::move(left), sum_of_terms());
      term.relation = *relation;
      if (relation_of(next())) {
        throw error_at(text_, next().at, "comparisons do not chain. Join them with 'and'.");
      }
      return term;
    }
    const bool asks_if_null = take("is");
    const bool negated = take("not");
    if (asks_if_null) {
      require("null");
      left = make(Op::is_null, at, std::move(left));
    } else if (take("in")) {
      left = membership(at, std::move(left));
    } else if (negated) {
      throw unexpected("'in'");
    }
    return negated ? make(Op::invert, at, std::move(left)) : std::move(left);
  }

  Term membership(std::size_t at, Term value) {
    const bool square = take("[");
    if (!square && !take("(")) {
      return make(Op::contains, at, std::move(value), sum_of_terms());
    }
    Term term = make(Op::in_list, at, std::move(value));
    for (bool more = true; more; more = take(",")) {
      term.operands.push_back(signed_value());
    }
    require(square ? "]" : ")");
    return term;
  }

  Term sum_of_terms() { return chain(&Parser::factors, {{"+", Op::add}, {"-", Op::subtract}}); }
  Term factors() {
    return chain(&Parser::signed_value,
                 {{"*", Op::multiply}, {"/", Op::divide}, {"%", Op::modulo}});
  }
  Term signed_value() {
    const std::size_t at = next().at;
    if (!take("-")) {
      return value();
    }
    Term term = nested(&Parser::signed_value);
    if (term.op != Op::constant || term.type != Type::number) {
      return make(Op::negate, at, std::move(term));
    }
    term.number = -term.number;
    return term;
  }

  Term value() {
    const Token& token = next();
    if (take("(")) {
      return rest_in_brackets();
    }
    if (take("true") || take("false")) {
      return {.at = token.at, .number = {token.text == "true" ? 1 : 0}};
    }
    if (take("null")) {
      throw error_at(text_, token.at, "nothing equals null. Write 'is null' or 'is not null'.");
    }
    if (token.kind == Kind::sign || token.kind == Kind::end) {
      throw unexpected("a field, a number or a 'text'");
    }
    ++next_;
    if (token.kind != Kind::name) {
      const Type type = token.kind == Kind::text ? Type::text : Type::number;
      return {.at = token.at, .type = type, .number = token.number, .text = token.text};
    }
    if (!take("(")) {
      return {.op = Op::field, .at = token.at, .text = token.text};
    }
    const std::string function = folded(token.text);
    if (function != "hash" && function != "floor") {
      throw error_at(
          text_, token.at,
          fmt::format("there is no function {}. Use hash() or floor().", excerpt(token.text)));
    }
    return make(function == "hash" ? Op::hash : Op::floor, token.at, rest_in_brackets());
  }

  Term rest_in_brackets() {
    Term term = nested(&Parser::either);
    require(")");
    return term;
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
  std::size_t operators_ = 0;
};

}  // namespace

Term parse_term(std::string_view text) { return Parser(text).whole(); }

ExpressionError error_at(std::string_view text, std::size_t at, std::string_view message) {
  const auto starts_a_character = [](char c) {
    return (static_cast<unsigned char>(c) & 0xc0U) != 0x80U;
  };
  return ExpressionError{
      fmt::format("{}, at character {}: {}", excerpt(text),
                  1 + std::ranges::count_if(text.substr(0, at), starts_a_character), message)};
}

}  // namespace tapeline::feeds::expressions
