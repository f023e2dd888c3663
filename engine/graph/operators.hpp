#pragma once

// Expressions at work in a graph.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <tapeline/core/dispatch.hpp>
#include <tapeline/core/operator.hpp>

#include "feeds/text/expressions/expression.hpp"

namespace tapeline::feeds {

/// Keeps the records for which a condition is true, and rejects those for which it is a fault.
template <class T>
class Filter final : public Operator<T, T> {
 public:
  explicit Filter(const Expression<T>& condition) noexcept : condition_(condition) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<T>> batch,
                   Output<T>& output) override {
    batch = batch.first(std::min({batch.size(), output.room(), AnyExpression::largest_batch}));
    const Results results = condition_.evaluate(batch, prevailing_ ? &*prevailing_ : nullptr);
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const Item<T>& item = batch[index];
      const Outcome outcome = results.outcomes[index];
      if (outcome > Outcome::unknown) [[unlikely]] {
        output.reject(item.value, explain(outcome), item.stamp);
      } else if (results.truths[index] != 0 && outcome == Outcome::known) {
        output.emit(item);
      } else {
        output.filter(item.value);
      }
    }
    return batch.size();
  }

  bool control(std::size_t input, const Item<T>& record, Output<T>& output) override {
    if constexpr (std::is_same_v<T, Trade>) {
      if (record.value.tag() == RecordTag::prevailing) {
        prevailing_ = record.value;
      }
    }
    return Operator<T, T>::control(input, record, output);
  }

 private:
  Expression<T> condition_;
  std::optional<T> prevailing_;
};

/// What the expression must give, for a style that has one.
[[nodiscard]] constexpr Want want_of(DispatchStyle style) noexcept {
  if (style == DispatchStyle::name) {
    return Want::text;
  }
  return style == DispatchStyle::hash ? Want::hash : Want::integer;
}

/// A record for which the expression has no value is rejected.
template <class T>
[[nodiscard]] Dispatch<T> dispatch_by(DispatchStyle style, const Expression<T>& route) {
  static_assert(Dispatch<T>::max_batch <= AnyExpression::largest_batch);
  return {
      style, [expression = route,
              refusals = std::vector<std::string_view>()](std::span<const Item<T>> batch) mutable {
        const Results results = expression.evaluate(batch);
        Outcome worst = Outcome::known;
        for (const Outcome outcome : results.outcomes) {
          worst = std::max(worst, outcome);
        }
        refusals.resize(worst == Outcome::known ? 0 : batch.size());
        std::ranges::transform(results.outcomes.first(refusals.size()), refusals.begin(), explain);
        return Routes{results.integers, results.texts, refusals};
      }};
}

}  // namespace tapeline::feeds
