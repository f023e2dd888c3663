#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/text/expressions/fraction.hpp"

namespace tapeline::feeds::expressions {

enum class Type : std::uint8_t {
  condition,
  units,  ///< A number in 64 bits, as so many 1 / `scale`.
  number,
  text,
  cell,  ///< A column as it was typed. It is read as a number or a text, whichever it meets.
};

enum class Op : std::uint8_t {
  constant,
  field,
  negate,
  add,
  subtract,
  multiply,
  divide,
  modulo,
  floor,
  hash,
  compare,
  in_list,
  contains,
  is_null,
  both,
  either,
  invert,
  // The checker makes the rest.
  widen,          ///< From units to a number.
  narrow,         ///< From a number to whole units.
  within,         ///< Whether units are from `lowest` to `highest`.
  compare_cells,  ///< Its operands are two texts, and then the same two as numbers.
};

/// The orderings that make a comparison true.
struct Relation {
  bool less = false;
  bool equal = false;
  bool greater = false;
};

/// An expression, as a tree.
struct Term {
  Op op = Op::constant;
  std::size_t at = 0;  ///< Its place in the text, in bytes.
  std::vector<Term> operands{};
  Type type = Type::condition;

  Fraction number{};   ///< Of a constant. A condition is 0 or 1.
  std::string text{};  ///< Of a constant, or the name of a field.
  Relation relation{};

  std::size_t field = 0;
  std::int64_t scale = 1;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  /// What `in_list` looks among, in order.
  std::vector<Fraction> numbers{};
  std::vector<std::string> texts{};
  /// It reads nothing that the record's key does not settle.
  bool is_by_key = true;
};

/// Throws ExpressionError.
[[nodiscard]] Term parse_term(std::string_view text);

[[nodiscard, gnu::cold]] ExpressionError error_at(std::string_view text, std::size_t at,
                                                  std::string_view message);

}  // namespace tapeline::feeds::expressions
