#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include <tapeline/core/item.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

class ReceiveLoop;

/// A processing element: the nodes that share a thread. It has no thread or clock of its own, so a
/// test can step elements in any order at any time.
///
/// Threads: one at a time. Nothing here allocates or locks once it is made, and the only system
/// call is the one that finds which of many sockets have input.
class alignas(2 * cache_line) Element final : private Downstream {
 public:
  /// `others` are upstream first, so a record can cross the whole element in one step.
  /// It `is_fed` if any of them reads from another element.
  Element(std::vector<Runner*> sources, std::vector<Runner*> others, bool is_fed = true);
  Element(Element&& other) noexcept;
  Element& operator=(Element&& other) noexcept;
  ~Element();

  /// Steps the nodes, and returns their work, their earliest deadline and whether all are done.
  /// Marks and skips that a merge or a rejoin only absorbs are not work, so a step after one with
  /// none may still find some.
  Step step(std::chrono::nanoseconds now);

  /// Ends or winds down the sources that have not finished. Returns whether any was cut short.
  bool stop_sources();

  [[nodiscard]] bool done() const noexcept;

  /// What the nodes asked to be woken by in the last step.
  [[nodiscard]] std::span<const int> descriptors() const noexcept { return descriptors_; }
  [[nodiscard]] std::size_t most_descriptors() const noexcept { return descriptors_.capacity(); }

 private:
  void step_nodes(std::vector<Runner*>& nodes, std::size_t first, std::chrono::nanoseconds now,
                  Step& total);
  void step_downstream() noexcept override;
  void retry_blocked_sources(std::size_t count);
  [[nodiscard]] bool may_skip_nodes(std::chrono::nanoseconds now) const noexcept;

  std::vector<Runner*> sources_;
  /// Sources whose outputs were full, longest waiting first.
  std::vector<Runner*> blocked_sources_;
  std::vector<Runner*> others_;
  std::vector<int> descriptors_;

  std::unique_ptr<ReceiveLoop> loop_;  // If any source has doorbells.
  bool is_fed_;
  std::size_t idle_steps_ = 0;  // In a row, of those that stepped the nodes.
  std::chrono::nanoseconds stepped_at_{};
  std::chrono::nanoseconds deadline_{};
  std::exception_ptr failure_;  // In step_downstream(). It must not pass through the source.
};

}  // namespace tapeline::detail
