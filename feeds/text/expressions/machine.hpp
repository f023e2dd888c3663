#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "feeds/text/expressions/fields.hpp"

namespace tapeline::feeds::expressions {

/// Works a checked term out, and holds the memory for that. Each step is one loop over a batch.
class Machine {
 public:
  /// Both must outlive it.
  Machine(const Term& term, const Fields& fields) : Machine(term, fields, false) {}
  Machine(const Term& term, const Fields& fields, bool is_remembered_above);

  const Values& run(Batch batch);

 private:
  /// What a term gave for one key.
  struct Memory {
    std::int64_t value = 0;
    Outcome outcome = Outcome::known;
    bool is_set = false;
  };

  [[nodiscard]] bool recall(Batch batch);
  void remember(std::size_t count);
  void compute(Batch batch);
  void inherit_outcomes(std::size_t count) noexcept;
  void calculate(std::size_t count) noexcept;
  void convert(std::size_t count);
  void make_integers(std::size_t count);
  void test(std::size_t count) noexcept;
  void find_nulls(std::size_t count) noexcept;
  void compare(std::size_t count) noexcept;
  void compare_cells(std::size_t count) noexcept;
  void connect(std::size_t count, std::uint8_t decisive) noexcept;
  [[nodiscard]] const Values& operand(std::size_t index) const noexcept {
    return operands_[index].values_;
  }

  const Term* term_;
  const Fields* fields_;
  std::vector<Machine> operands_;
  Values values_;
  std::string spelling_;
  std::vector<std::uint32_t> keys_;  // Empty unless it remembers its values by key.
  std::vector<Memory> memories_;
};

}  // namespace tapeline::feeds::expressions
