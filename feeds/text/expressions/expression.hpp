#pragma once

// The language of --where and of dispatch. An expression is checked once, and then worked out one
// term at a time over a whole batch. Its arithmetic is exact.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>

#include "feeds/io/input/column.hpp"
#include "feeds/io/input/row.hpp"
#include "feeds/io/values/number.hpp"

namespace tapeline::feeds {

/// The message says where in the expression, why, and what to write instead.
class ExpressionError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

enum class Want : std::uint8_t {
  condition,
  integer,
  hash,  ///< The integer hash() of a number or a text.
  text,
};

/// What became of one record. Those after `unknown` are faults.
enum class Outcome : std::uint8_t {
  known,
  unknown,
  no_number,
  unclear_number,
  division_by_zero,
  too_large,
  not_whole,
  endless_decimal,
};

/// Why a record is rejected, as a literal. Empty if it is `known`.
[[nodiscard]] std::string_view explain(Outcome outcome) noexcept;

/// Valid until the next batch. A value means nothing unless its outcome is `known`.
struct Results {
  std::span<const Outcome> outcomes{};
  std::span<const std::uint8_t> truths{};
  std::span<const std::int64_t> integers{};
  std::span<const std::string_view> texts{};
};

namespace expressions {
class Fields;
class Machine;
struct Term;
}  // namespace expressions

/// An expression over any type of record. Each thread needs a copy of its own, which is cheap, and
/// takes its memory when it is first used.
class AnyExpression {
 public:
  static constexpr std::size_t largest_batch = 256;

  AnyExpression(std::shared_ptr<const expressions::Term> term,
                std::shared_ptr<const expressions::Fields> fields) noexcept;
  AnyExpression(const AnyExpression& other) noexcept;
  AnyExpression& operator=(const AnyExpression&) = delete;
  ~AnyExpression();

  /// The names of those that it reads.
  [[nodiscard]] std::vector<std::string> fields() const;

 protected:
  [[nodiscard]] Results evaluate_items(const void* items, std::size_t count,
                                       const void* companion = nullptr);

 private:
  std::shared_ptr<const expressions::Term> term_;
  std::shared_ptr<const expressions::Fields> fields_;
  std::unique_ptr<expressions::Machine> machine_;
};

template <class T>
class Expression : public AnyExpression {
 public:
  using AnyExpression::AnyExpression;

  /// Of up to `largest_batch` records. The companion of trades is their prevailing quote.
  [[nodiscard]] Results evaluate(std::span<const Item<T>> batch, const T* companion = nullptr) {
    return evaluate_items(batch.data(), batch.size(), companion);
  }
};

/// Reads a text such as '09:30' that is compared with a time. It may throw.
using TimeLiteral = std::function<std::int64_t(std::string_view)>;

struct RowFields {
  std::vector<Column> columns{};
  /// By input and column. Without them, numbers have a point.
  std::vector<std::vector<DecimalMark>> marks{};
  /// The column that each row's key was read from, if that is a time.
  std::optional<std::size_t> time_key{};
  /// The columns are not known yet, so any name may be one.
  bool any_name = false;
};

/// These throw ExpressionError. `names` must outlive the expression.
[[nodiscard]] Expression<Trade> trade_expression(std::string_view text, Want want,
                                                 const NameTable& names,
                                                 const TimeLiteral& read_time, Kinds kinds = {});
[[nodiscard]] Expression<Row> row_expression(std::string_view text, Want want, RowFields fields,
                                             const TimeLiteral& read_time);

}  // namespace tapeline::feeds
