#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/text/expressions/term.hpp"

namespace tapeline::feeds::expressions {

/// Some Item<T>s, of the type that the Fields are for.
struct Batch {
  const void* items = nullptr;
  std::size_t count = 0;
  const void* companion = nullptr;  ///< A T that goes with each of them, or null.

  template <class T>
  [[nodiscard]] std::span<const Item<T>> as() const noexcept {
    return {static_cast<const Item<T>*>(items), count};
  }
};

/// One term's value for each record of a batch. Only the vector for its type has any.
struct Values {
  std::array<Outcome, AnyExpression::largest_batch> outcomes{};
  std::vector<std::uint8_t> truths{};
  std::vector<std::int64_t> units{};
  std::vector<Fraction> numbers{};
  std::vector<std::string_view> texts{};
  /// For those of `texts` that are in no record as they stand.
  std::vector<std::string> spellings{};
};

struct Field {
  std::string name;
  Type type = Type::cell;
  std::int64_t scale = 1;
  bool is_time = false;
  bool is_by_key = false;
  /// All that it can be, if that is known.
  std::span<const std::string_view> words{};
  /// Another field, without a name, that is this cell read as a time.
  std::optional<std::size_t> as_time{};
};

/// What an expression can read from one type of record.
///
/// Threads: any.
class Fields {
 public:
  Fields() = default;
  Fields(const Fields&) = delete;
  Fields& operator=(const Fields&) = delete;
  virtual ~Fields() = default;

  /// `type` is the field's own or, for a cell, a number or a text.
  virtual void load(std::size_t field, Type type, Batch batch, Values& values) const = 0;
  /// Small numbers. Records that share one agree in every field that `is_by_key`.
  virtual void load_keys(Batch /*batch*/, std::span<std::uint32_t> /*keys*/) const noexcept {}

  std::vector<Field> all;
  bool any_name = false;
};

/// Parses an expression and gives every term its type. Throws ExpressionError.
[[nodiscard]] Term checked_term(std::string_view text, Want want, const Fields& fields,
                                const TimeLiteral& read_time);

}  // namespace tapeline::feeds::expressions
