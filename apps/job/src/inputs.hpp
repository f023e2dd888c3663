#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/feeds/detail/bytes/block_pool.hpp>
#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/text/text_table.hpp>

#include "plan.hpp"

namespace tapeline::job {

/// One input, open at its start, and the blocks that its rows borrow.
struct OpenInput {
  OpenInput(const Plan& plan, std::size_t input, std::atomic<std::uint64_t>& bytes_read);

  /// Throws the damage behind `error` if there is any. Returns a hint if that cannot be known.
  [[nodiscard]] std::string rule_out_damage(const feeds::ContentError& error);

  feeds::BlockPool pool;
  feeds::TextTable table;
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
  [[nodiscard]] feeds::TextTable& table(std::size_t input) noexcept { return inputs_[input].table; }
  /// Those that have shown a header, in order.
  [[nodiscard]] std::vector<feeds::TextTable*> headed();
  /// Empty for a pipe.
  [[nodiscard]] std::optional<std::uint64_t> file_size(std::size_t input) const noexcept {
    return sizes_[input];
  }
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
  std::vector<std::optional<std::uint64_t>> sizes_;
};

}  // namespace tapeline::job
