#include "feeds/text/expressions/machine.hpp"

#include <algorithm>
#include <compare>

namespace tapeline::feeds::expressions {
namespace {

constexpr std::size_t largest_batch = AnyExpression::largest_batch;

// The pointers are copied, since a store through one to bytes would make the compiler reload them.
template <class Out, class Function, class... In>
void for_each(std::size_t count, Function function, std::vector<Out>& out,
              const std::vector<In>&... in) {
  [count, function](Out* results, const In*... operands) {
    for (std::size_t index = 0; index < count; ++index) {
      results[index] = function(operands[index]...);
    }
  }(out.data(), in.data()...);
}

bool holds(Relation relation, std::strong_ordering order) noexcept {
  if (std::is_eq(order)) {
    return relation.equal;
  }
  return std::is_lt(order) ? relation.less : relation.greater;
}

std::optional<Fraction> apply(Op op, Fraction a, Fraction b) noexcept {
  switch (op) {
    case Op::add:
      return sum(a, b);
    case Op::subtract:
      return sum(a, -b);
    case Op::multiply:
      return product(a, b);
    case Op::divide:
      return quotient(a, b);
    default:
      return remainder(a, b);
  }
}

}  // namespace

Machine::Machine(const Term& term, const Fields& fields, bool is_remembered_above)
    : term_(&term), fields_(&fields) {
  const bool remembers = term.is_by_key && !is_remembered_above && !term.operands.empty() &&
                         (term.type == Type::condition || term.type == Type::units);
  keys_.resize(remembers ? largest_batch : 0);
  operands_.reserve(term.operands.size());
  for (const Term& each : term.operands) {
    operands_.emplace_back(each, fields, is_remembered_above || remembers);
  }
  if (term.type == Type::condition) {
    values_.truths.assign(largest_batch, term.number.top != 0 ? 1 : 0);
  } else if (term.type == Type::units) {
    values_.units.resize(largest_batch);
  } else if (term.type == Type::number) {
    values_.numbers.assign(largest_batch, term.number);
  } else {
    values_.texts.assign(largest_batch, term.text);
  }
}

const Values& Machine::run(Batch batch) {
  if (keys_.empty()) {
    compute(batch);
  } else if (!recall(batch)) {
    compute(batch);
    remember(batch.count);
  }
  return values_;
}

bool Machine::recall(Batch batch) {
  fields_->load_keys(batch, keys_);
  const std::span<const Memory> memories = memories_;
  const auto fill = [&, keys = keys_.data(),
                     outcomes = values_.outcomes.data()]<class Value>(Value* values) {
    for (std::size_t index = 0; index < batch.count; ++index) {
      if (keys[index] >= memories.size() || !memories[keys[index]].is_set) [[unlikely]] {
        return false;
      }
      const Memory memory = memories[keys[index]];
      outcomes[index] = memory.outcome;
      values[index] = static_cast<Value>(memory.value);
    }
    return true;
  };
  return term_->type == Type::units ? fill(values_.units.data()) : fill(values_.truths.data());
}

void Machine::remember(std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    memories_.resize(std::max<std::size_t>(memories_.size(), keys_[index] + 1));
    memories_[keys_[index]] = {
        term_->type == Type::units ? values_.units[index] : values_.truths[index],
        values_.outcomes[index], true};
  }
}

void Machine::compute(Batch batch) {
  for (Machine& each : operands_) {
    each.run(batch);
  }
  switch (term_->op) {
    case Op::constant:
      return;
    case Op::field:
      return fields_->load(term_->field, term_->type, batch, values_);
    case Op::both:
    case Op::either:
      return connect(batch.count, term_->op == Op::either ? 1 : 0);
    case Op::compare_cells:
      return compare_cells(batch.count);
    default:
      inherit_outcomes(batch.count);
  }
  if (term_->type == Type::condition) {
    test(batch.count);
  } else if (operands_.size() == 2) {
    calculate(batch.count);
  } else {
    convert(batch.count);
  }
}

void Machine::inherit_outcomes(std::size_t count) noexcept {
  const Outcome* const first = operand(0).outcomes.data();
  std::transform(first, first + count, operands_.back().values_.outcomes.data(),
                 values_.outcomes.data(), [](Outcome a, Outcome b) { return std::max(a, b); });
}

void Machine::calculate(std::size_t count) noexcept {
  const Op op = term_->op;
  for (std::size_t index = 0; index < count; ++index) {
    Outcome& outcome = values_.outcomes[index];
    const Fraction right = operand(1).numbers[index];
    if (outcome != Outcome::known) [[unlikely]] {
      continue;
    }
    if (right.top == 0 && (op == Op::divide || op == Op::modulo)) [[unlikely]] {
      outcome = Outcome::division_by_zero;
    } else if (const std::optional<Fraction> result = apply(op, operand(0).numbers[index], right)) {
      values_.numbers[index] = *result;
    } else {
      outcome = Outcome::too_large;
    }
  }
}

void Machine::convert(std::size_t count) {
  const Values& from = operand(0);
  if (term_->op == Op::widen) {
    const Wide scale = term_->operands[0].scale;
    for_each(
        count, [scale](std::int64_t units) { return Fraction{units, scale}; }, values_.numbers,
        from.units);
  } else if (term_->op == Op::negate) {
    for_each(count, [](Fraction number) { return -number; }, values_.numbers, from.numbers);
  } else if (term_->op == Op::floor) {
    for_each(
        count, [](Fraction number) { return Fraction{number.floor()}; }, values_.numbers,
        from.numbers);
  } else if (!from.texts.empty()) {
    for_each(count, hash_of, values_.units, from.texts);
  } else {
    make_integers(count);
  }
}

void Machine::make_integers(std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    Outcome& outcome = values_.outcomes[index];
    const Fraction number = operand(0).numbers[index];
    std::int64_t& integer = values_.units[index];
    if (term_->op == Op::hash && outcome <= Outcome::unknown) {
      spelling_.clear();  // Which is how an unknown value is written.
      outcome = outcome == Outcome::known ? spell(number, spelling_) : Outcome::known;
      integer = hash_of(spelling_);
    } else if (outcome == Outcome::known) {
      const Wide whole = number.floor();
      integer = static_cast<std::int64_t>(whole);
      if (integer != whole || !number.is_whole()) [[unlikely]] {
        outcome = integer != whole ? Outcome::too_large : Outcome::not_whole;
      }
    }
  }
}

void Machine::test(std::size_t count) noexcept {
  const Term& term = *term_;
  const Values& value = operand(0);
  std::vector<std::uint8_t>& truths = values_.truths;
  const auto is_in = [](const auto& list) {
    return [&list](auto one) { return std::binary_search(list.begin(), list.end(), one); };
  };
  if (term.op == Op::within) {
    for_each(
        count,
        [lowest = term.lowest, highest = term.highest](std::int64_t units) {
          return units >= lowest && units <= highest;
        },
        truths, value.units);
  } else if (term.op == Op::invert) {
    for_each(count, [](std::uint8_t truth) { return truth == 0; }, truths, value.truths);
  } else if (term.op == Op::contains) {
    for_each(
        count,
        [](std::string_view part, std::string_view whole) {
          return whole.find(part) != std::string_view::npos;
        },
        truths, value.texts, operand(1).texts);
  } else if (term.op == Op::in_list && value.texts.empty()) {
    for_each(count, is_in(term.numbers), truths, value.numbers);
  } else if (term.op == Op::in_list) {
    for_each(count, is_in(term.texts), truths, value.texts);
  } else if (term.op == Op::is_null) {
    find_nulls(count);
  } else {
    compare(count);
  }
}

void Machine::find_nulls(std::size_t count) noexcept {
  const std::vector<std::string_view>& texts = operand(0).texts;
  for (std::size_t index = 0; index < count; ++index) {
    Outcome& outcome = values_.outcomes[index];
    const bool is_unknown = outcome == Outcome::unknown;
    values_.truths[index] = is_unknown || (!texts.empty() && texts[index].empty()) ? 1 : 0;
    outcome = is_unknown ? Outcome::known : outcome;
  }
}

void Machine::compare(std::size_t count) noexcept {
  const auto relate = [relation = term_->relation](auto a, auto b) {
    return holds(relation, a <=> b);
  };
  const Values& left = operand(0);
  const Values& right = operand(1);
  if (!left.numbers.empty()) {
    for_each(count, relate, values_.truths, left.numbers, right.numbers);
  } else if (!left.texts.empty()) {
    for_each(count, relate, values_.truths, left.texts, right.texts);
  } else {
    for_each(count, relate, values_.truths, left.truths, right.truths);
  }
}

// Two numbers compare as numbers, and two texts as texts. A number and a text have no order.
void Machine::compare_cells(std::size_t count) noexcept {
  const Relation relation = term_->relation;
  const bool orders = relation.less != relation.greater;
  for (std::size_t index = 0; index < count; ++index) {
    const Outcome left = operand(2).outcomes[index];
    const Outcome right =
        operand(3).numbers.empty() ? Outcome::no_number : operand(3).outcomes[index];
    Outcome outcome = std::max(left, right);
    std::strong_ordering order = operand(0).texts[index] <=> operand(1).texts[index];
    if (outcome == Outcome::known) {
      order = operand(2).numbers[index] <=> operand(3).numbers[index];
    } else if (left == Outcome::unknown || right == Outcome::unknown) {
      outcome = Outcome::unknown;
    } else if (outcome == Outcome::no_number && (left == right || !orders)) {
      outcome = Outcome::known;
    }
    values_.outcomes[index] = outcome;
    values_.truths[index] = holds(relation, order) ? 1 : 0;
  }
}

// One side can settle it, whatever became of the other: size > 0 and price / size > 1.
void Machine::connect(std::size_t count, std::uint8_t decisive) noexcept {
  const Values& left = operand(0);
  const Values& right = operand(1);
  const std::uint8_t* const left_truths = left.truths.data();
  const std::uint8_t* const right_truths = right.truths.data();
  std::uint8_t* const truths = values_.truths.data();
  for (std::size_t index = 0; index < count; ++index) {
    const Outcome first = left.outcomes[index];
    const Outcome second = right.outcomes[index];
    // Each is 0 if its side settles it. Branches would be taken at random.
    const unsigned by_first = static_cast<unsigned>(first) | (left_truths[index] ^ decisive);
    const unsigned by_second = static_cast<unsigned>(second) | (right_truths[index] ^ decisive);
    const bool is_settled = std::min(by_first, by_second) == 0;
    const Outcome worse = std::max(first, second);
    values_.outcomes[index] = is_settled ? Outcome::known : worse;
    truths[index] = decisive ^ (is_settled ? 0U : 1U);
  }
}

}  // namespace tapeline::feeds::expressions
