#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "engine/inputs/open_input.hpp"
#include "engine/plan/plan.hpp"

namespace tapeline::engine {

using PortInputs = std::span<OpenInput* const>;

/// A second copy of a port's files, each recognised. Bad records stop it only if they stop the run.
class PortCopy {
 public:
  PortCopy(const Plan& plan, const Port& port, std::atomic<std::uint64_t>& bytes_read);

  [[nodiscard]] PortInputs inputs() const noexcept { return pointers_; }

 private:
  std::deque<OpenInput> inputs_;
  std::vector<OpenInput*> pointers_;
};

/// A job's inputs. It must outlive all that reads them.
class Inputs {
 public:
  /// Opens every input.
  explicit Inputs(const Plan& plan);

  /// Reads each input as far as its first rows, so that most mistakes are found before any output.
  /// A pipe is waited for as long as the merge would wait for it anyway.
  void read_heads();

  [[nodiscard]] std::size_t size() const noexcept { return inputs_.size(); }
  [[nodiscard]] OpenInput& operator[](std::size_t input) noexcept { return inputs_[input]; }
  [[nodiscard]] std::deque<OpenInput>& all() noexcept { return inputs_; }
  [[nodiscard]] std::vector<OpenInput*> of(const Port& port);
  /// The tables that have shown a header, in order.
  [[nodiscard]] std::vector<feeds::TextTable*> headed();
  /// Empty if any is a pipe.
  [[nodiscard]] std::optional<std::uint64_t> total_size() const noexcept;
  [[nodiscard]] std::uint64_t bytes_read() const noexcept {
    return bytes_read_.load(std::memory_order_relaxed);
  }

  /// Once no thread is reading: throws the damage behind `error` if there is any, or else `error`.
  [[noreturn]] void fail_with_cause(const feeds::ContentError& error);

 private:
  /// Returns the descriptors of those that have more to send first.
  std::vector<int> read_heads_so_far();
  void read_ahead(std::vector<int>& awaited);
  [[nodiscard]] bool can_do_without_the_rest(bool impatient);

  const Plan* plan_;
  std::atomic<std::uint64_t> bytes_read_{0};
  std::deque<OpenInput> inputs_;
};

}  // namespace tapeline::engine
