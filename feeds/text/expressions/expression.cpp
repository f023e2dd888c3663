#include "feeds/text/expressions/expression.hpp"

#include <array>

#include "feeds/text/expressions/machine.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::feeds {
namespace {

void add_fields(const expressions::Term& term, std::vector<std::string>& names) {
  if (term.op == expressions::Op::field) {
    names.push_back(folded(term.text));
  }
  for (const expressions::Term& operand : term.operands) {
    add_fields(operand, names);
  }
}

}  // namespace

std::string_view explain(Outcome outcome) noexcept {
  constexpr std::array<std::string_view, 8> reasons{
      "",
      "the expression needs a value that is empty",
      "the expression needs a number where there is a text",
      "a number could have a decimal mark or a thousands mark; add decimal= to its input",
      "the expression divides by 0",
      "a number in the expression has too many digits",
      "the expression is not an integer",
      "hash() was given a number whose decimals never end"};
  return reasons[static_cast<std::size_t>(outcome)];
}

AnyExpression::AnyExpression(std::shared_ptr<const expressions::Term> term,
                             std::shared_ptr<const expressions::Fields> fields) noexcept
    : term_(std::move(term)), fields_(std::move(fields)) {}

AnyExpression::AnyExpression(const AnyExpression& other) noexcept
    : term_(other.term_), fields_(other.fields_) {}

AnyExpression::~AnyExpression() = default;

std::vector<std::string> AnyExpression::fields() const {
  std::vector<std::string> names;
  add_fields(*term_, names);
  return names;
}

Results AnyExpression::evaluate_items(const void* items, std::size_t count, const void* companion) {
  if (!machine_) [[unlikely]] {
    machine_ = std::make_unique<expressions::Machine>(*term_, *fields_);
  }
  const expressions::Values& values = machine_->run({items, count, companion});
  return {std::span(values.outcomes).first(count), values.truths, values.units, values.texts};
}

}  // namespace tapeline::feeds
