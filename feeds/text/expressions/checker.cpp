#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/expressions/fields.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::feeds::expressions {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

bool is_numeric(const Term& term) { return term.type == Type::units || term.type == Type::number; }
bool is_text_constant(const Term& term) {
  return term.op == Op::constant && term.type == Type::text;
}

void wrap(Term& term, Op op, Type type) {
  Term outer{.op = op, .at = term.at, .type = type, .is_by_key = term.is_by_key};
  outer.operands.push_back(std::move(term));
  term = std::move(outer);
}

/// Turns a comparison of units with a constant into one of plain integers, if it can.
bool make_range(Term& term) {
  const std::optional<Fraction> bound = product(term.operands[1].number, {term.operands[0].scale});
  if (!bound || bound->floor() <= Limits::min() || bound->floor() >= Limits::max()) {
    return false;
  }
  const auto below = static_cast<std::int64_t>(bound->floor());
  const std::int64_t above = bound->is_whole() ? below : below + 1;
  const bool outside = term.relation.less && term.relation.greater;
  const auto [less, equal, greater] = outside ? Relation{.equal = true} : term.relation;
  const std::int64_t first = equal ? above : below + 1;
  const std::int64_t last = equal ? below : above - 1;
  term.op = Op::within;
  term.lowest = less ? Limits::min() : first;
  term.highest = greater ? Limits::max() : last;
  term.operands.pop_back();
  if (outside) {
    wrap(term, Op::invert, Type::condition);
  }
  return true;
}

class Checker {
 public:
  Checker(std::string_view text, const Fields& fields, const TimeLiteral& read_time) noexcept
      : text_(text), fields_(&fields), read_time_(&read_time) {}

  [[nodiscard]] Term whole(Want want) const {
    Term term = parse_term(text_);
    if (want == Want::hash) {
      wrap(term, Op::hash, Type::units);
    }
    check(term);
    if (want == Want::condition || want == Want::text) {
      require(term, want == Want::text ? Type::text : Type::condition);
    } else if (term.type != Type::units || term.scale != 1) {
      if (term.scale == Trade::price_scale || !term.number.is_whole()) {
        throw error(term, "an integer is needed, and this has a fraction. Put floor() around it.");
      }
      require(term, Type::number);
      wrap(term, Op::narrow, Type::units);
    }
    return term;
  }

 private:
  [[nodiscard]] ExpressionError error(const Term& term, std::string_view message) const {
    return error_at(text_, term.at, message);
  }

  /// Makes it a condition, a number or a text.
  void require(Term& term, Type type) const {
    if (term.type == Type::units && type == Type::number) {
      wrap(term, Op::widen, type);
    } else if (term.type == Type::cell && type != Type::condition) {
      term.type = type;
    } else if (term.type != type) {
      constexpr std::array words{"a condition", "a number", "a number", "a text", "a column"};
      const bool is_word = term.op == Op::field || is_text_constant(term);
      const char* const remedy = type == Type::text
                                     ? "Put a text in 'quotes'"
                                     : "Write a number without quotes, or use hash() of a text";
      throw error(
          term,
          fmt::format("{} is {}, where {} is needed. {}.", is_word ? excerpt(term.text) : "this",
                      words.at(static_cast<std::size_t>(term.type)),
                      words.at(static_cast<std::size_t>(type)),
                      type == Type::condition ? "Compare it, as in size >= 100" : remedy));
    }
  }
  void require_all(Term& term, Type operands, Type result) const {
    for (Term& operand : term.operands) {
      require(operand, operands);
    }
    term.type = result;
  }

  void check(Term& term) const {
    for (Term& operand : term.operands) {
      check(operand);
      term.is_by_key = term.is_by_key && operand.is_by_key;
    }
    switch (term.op) {
      case Op::constant:
        return;
      case Op::field:
        return find_field(term);
      case Op::hash:
        return require_all(term, is_numeric(term.operands[0]) ? Type::number : Type::text,
                           Type::units);
      case Op::is_null:
        return require_all(term, is_numeric(term.operands[0]) ? Type::number : Type::text,
                           Type::condition);
      case Op::compare:
        return check_comparison(term);
      case Op::in_list:
        return check_list(term);
      case Op::contains:
        return require_all(term, Type::text, Type::condition);
      case Op::both:
      case Op::either:
      case Op::invert:
        return require_all(term, Type::condition, Type::condition);
      default:
        return require_all(term, Type::number, Type::number);
    }
  }

  void find_field(Term& term) const {
    const std::vector<Field>& all = fields_->all;
    const auto is_named = [name = folded(term.text)](const Field& field) {
      return !field.name.empty() && folded(field.name) == name;
    };
    const auto count = std::ranges::count_if(all, is_named);
    if (count == 1) {
      use_field(term, static_cast<std::size_t>(std::ranges::find_if(all, is_named) - all.begin()));
    } else if (fields_->any_name) {
      term.type = Type::cell;
      term.is_by_key = false;
    } else if (count > 1) {
      throw error(term,
                  fmt::format("{} columns are named {}. Rename them with the input's columns=.",
                              count, excerpt(term.text)));
    } else {
      std::string names;
      for (const Field& field : all) {
        names.append(names.empty() || field.name.empty() ? "" : ", ").append(field.name);
      }
      throw error(term,
                  fmt::format("there is no field {}. The fields are {}. A text goes in 'quotes'.",
                              excerpt(term.text), names));
    }
  }

  void use_field(Term& term, std::size_t index) const {
    const Field& field = fields_->all[index];
    term.field = index;
    term.type = field.type;
    term.scale = field.scale;
    term.is_by_key = field.is_by_key;
  }

  /// Reads a text in the light of the field that it is compared with.
  void interpret(Term& constant, Term& other) const {
    if (!is_text_constant(constant) || other.op != Op::field || fields_->any_name) {
      return;
    }
    if (const std::optional<std::size_t> as_time = fields_->all[other.field].as_time) {
      use_field(other, *as_time);
    }
    const Field& field = fields_->all[other.field];
    if (field.is_time) {
      constant.number = {(*read_time_)(constant.text)};
      constant.type = Type::number;
    } else if (!field.words.empty() && std::ranges::count(field.words, constant.text) == 0) {
      throw error(constant, fmt::format("{} is never {}. It is one of '{}'.", field.name,
                                        excerpt(constant.text), fmt::join(field.words, "', '")));
    }
  }

  void check_comparison(Term& term) const {
    Term& left = term.operands[0];
    Term& right = term.operands[1];
    if (left.op == Op::constant) {
      std::swap(left, right);
      std::swap(term.relation.less, term.relation.greater);
    }
    interpret(right, left);
    const bool orders = term.relation.less != term.relation.greater;
    if (left.type == Type::cell &&
        (right.type == Type::cell || (orders && is_text_constant(right)))) {
      compare_as_found(term);
    } else if (left.type != Type::units || right.op != Op::constant || right.type != Type::number ||
               !make_range(term)) {
      const Term& typed = left.type == Type::cell ? right : left;
      require_all(term, is_numeric(typed) ? Type::number : typed.type, Type::condition);
    }
  }

  static void compare_as_found(Term& term) {
    term.op = Op::compare_cells;
    term.operands.reserve(4);
    for (const std::size_t side : {0U, 1U}) {
      term.operands.emplace_back(term.operands[side]).type = Type::number;
      term.operands[side].type = Type::text;
    }
    // A constant that is no number is left as a text, which says so to the machine.
    Term& last = term.operands.back();
    if (last.op == Op::constant &&
        parse(last.text, DecimalMark::point, last.number) != Outcome::known) {
      last.type = Type::text;
    }
  }

  void check_list(Term& term) const {
    Term& value = term.operands.front();
    for (Term& item : std::span(term.operands).subspan(1)) {
      if (item.op != Op::constant) {
        throw error(item, "a list holds only numbers or 'texts'. Put a text in quotes.");
      }
      interpret(item, value);
    }
    const Term& typed = value.type == Type::cell ? term.operands[1] : value;
    require_all(term, is_numeric(typed) ? Type::number : Type::text, Type::condition);
    for (const Term& item : std::span(term.operands).subspan(1)) {
      if (item.type == Type::text) {
        term.texts.push_back(item.text);
      } else {
        term.numbers.push_back(item.number);
      }
    }
    std::ranges::sort(term.texts);
    std::ranges::sort(term.numbers);
    term.operands.resize(1);
  }

  std::string_view text_;
  const Fields* fields_;
  const TimeLiteral* read_time_;
};

}  // namespace

Term checked_term(std::string_view text, Want want, const Fields& fields,
                  const TimeLiteral& read_time) {
  return Checker(text, fields, read_time).whole(want);
}

}  // namespace tapeline::feeds::expressions
