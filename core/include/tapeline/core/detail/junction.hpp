#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <tapeline/core/detail/merge/changed_ports.hpp>
#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline::detail {

/// A node that reads its input rings in place, in an order of its own choosing: a merge.
/// It keeps its own `in` counter, and reports `done` when all its inputs have ended.
template <class T>
class Junction : public Source<T> {
 public:
  /// Called after open(). The rings outlive the node, or last until the next call.
  virtual void connect(std::span<Ring<T>* const> inputs) = 0;
  /// The one input that held it back in the last poll, if it can say.
  [[nodiscard]] virtual std::optional<std::size_t> waiting_on() const noexcept { return {}; }
  /// After connect(), if it saves work to be told which inputs have changed.
  [[nodiscard]] virtual ChangedPorts* changed_ports() noexcept { return nullptr; }

  /// For a rejoin: its region is paused, and it has passed on all that was sent.
  [[nodiscard]] virtual bool has_drained() const noexcept { return false; }
};

}  // namespace tapeline::detail
