#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <tapeline/core/output.hpp>

namespace tapeline::detail {

/// The parts of an Output that belong to whatever runs the operator.
struct OutputControl {
  template <class T>
  static RingWriter<T>& edge(Output<T>& output) noexcept {
    return output.edge_;
  }
  /// Every figure but `in`, which the output cannot know.
  template <class T>
  static const Ledger& ledger(const Output<T>& output) noexcept {
    return output.ledger_;
  }
  template <class T>
  static std::uint64_t controls(const Output<T>& output) noexcept {
    return output.controls_;
  }

  /// Grows with every record that is accounted for, every control record and every mark.
  template <class T>
  static std::uint64_t activity(const Output<T>& output) noexcept {
    const Ledger& ledger = output.ledger_;
    return ledger.out + ledger.filtered + ledger.rejected + ledger.dropped + output.marks_ +
           output.controls_;
  }
  template <class T>
  static void set_downstream(Output<T>& output, Downstream* downstream) noexcept {
    output.downstream_ = downstream;
  }

  /// The ordinal of marks, and of results that name no cause.
  template <class T>
  static void set_cause(Output<T>& output, std::uint64_t ordinal) noexcept {
    output.cause_ = ordinal;
  }
  /// Says that no ordinal below this will follow, to each reader that does not know it and has
  /// room. Returns how many were told.
  template <class T>
  static std::size_t skip_to(Output<T>& output, std::uint64_t ordinal) noexcept {
    const auto tell = [ordinal](auto& writer, std::uint64_t& known) -> std::size_t {
      if (ordinal <= known || !writer.has_room()) {
        return 0;
      }
      writer.push_skip(ordinal);
      known = ordinal;
      return 1;
    };
    return tell(output.edge_, output.last_ordinal_) +
           (output.errors_ ? tell(*output.errors_, output.last_error_ordinal_) : 0);
  }
  /// Goes on with new rings, and keeps its counts.
  template <class T>
  static void connect(Output<T>& output, Ring<T>& edge, std::unique_ptr<AnyErrorPort> errors) {
    Output<T> fresh(edge);
    fresh.errors_ = std::move(errors);
    fresh.ledger_ = output.ledger_;
    fresh.marks_ = output.marks_;
    fresh.controls_ = output.controls_;
    output = std::move(fresh);
  }
  /// Declares a backlog that lies upstream of the node. The older of it and the node's own counts.
  template <class T>
  static void carry_backlog(Output<T>& output, std::chrono::nanoseconds oldest) noexcept {
    output.set_backlog(output.own_backlog_, oldest);
  }
  template <class T>
  static void close(Output<T>& output) noexcept {
    output.edge_.close();
    output.set_backlog(no_backlog, no_backlog);
    if (output.errors_) {
      output.errors_->close();
    }
  }
};

}  // namespace tapeline::detail
