#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/record_traits.hpp>

namespace tapeline {

/// What an error port carries. `reason` is text that outlives the run, such as a literal.
template <class T>
struct Rejected {
  T value;
  std::string_view reason;
};

namespace detail {
struct OutputControl;
}

/// Where an operator puts its results: the edge to the next operator, and its error port.
/// Nothing here blocks or allocates.
template <class T>
class Output {
 public:
  explicit Output(detail::Ring<T>& edge, detail::Ring<Rejected<T>>* errors = nullptr) noexcept
      : edge_(edge) {
    if (errors != nullptr) {
      errors_.emplace(*errors);
    }
  }

  /// How many calls of emit(), mark() and reject() may follow. Each uses one.
  [[nodiscard]] std::size_t room() noexcept {
    const std::size_t wanted = (edge_.capacity() + 1) / 2;
    const std::size_t on_edge = edge_.room(wanted);
    return errors_ ? std::min(on_edge, errors_->room(wanted)) : on_edge;
  }

  /// Passes a record on, in its place.
  void emit(const Item<T>& item) { emit(item.value, item.stamp); }
  /// Emits a result in the place of the record stamped `cause`. Inside a parallel region the
  /// cause is required: it is how the channels are put back in order.
  void emit(const T& value, Stamp cause = {}) {
    require_room(edge_);
    edge_.push(value, cause.ordinal());
    ++ledger_.out;
  }
  /// Promises that no record with a lower key will follow.
  void mark(Mark promise) {
    require_room(edge_);
    edge_.push_mark(promise, mark_ordinal_);
  }
  /// Sends a record to the error port. Without one, it is only counted.
  void reject(const T& value, std::string_view reason) {
    if (errors_) {
      require_room(*errors_);
      errors_->push({value, reason});
    } else {
      RecordTraits<T>::discard(value);
    }
    ++ledger_.rejected;
  }
  /// Accounts for a record that is left out on purpose.
  template <class In>
  void filter(const In& value) noexcept {
    RecordTraits<In>::discard(value);
    ++ledger_.filtered;
  }
  /// Accounts for records that were lost because there was no room.
  void count_dropped(std::uint64_t count) noexcept { ledger_.dropped += count; }

  /// Says that input received at `oldest` is still to be emitted, so that a merge's hold does not
  /// blame the feed for it. The default suits a file: all of it is there, and is always waited for.
  void declare_backlog(std::chrono::nanoseconds oldest = std::chrono::nanoseconds::min()) noexcept {
    edge_.declare_backlog(oldest);
  }
  void clear_backlog() noexcept { edge_.declare_backlog(detail::no_backlog); }

  [[nodiscard]] bool has_error_port() const noexcept { return errors_.has_value(); }

 private:
  friend struct detail::OutputControl;

  template <class Writer>
  static void require_room(Writer& writer) {
    if (writer.room() == 0) [[unlikely]] {
      throw std::logic_error("an operator wrote to a full output; check room() before each batch");
    }
  }

  detail::RingWriter<T> edge_;
  std::optional<detail::RingWriter<Rejected<T>>> errors_;
  Ledger ledger_;
  std::uint64_t mark_ordinal_ = 0;
};

namespace detail {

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
  /// The ordinal that marks will carry, which keeps their place across a parallel region.
  template <class T>
  static void number_marks(Output<T>& output, std::uint64_t ordinal) noexcept {
    output.mark_ordinal_ = ordinal;
  }
  template <class T>
  static void close(Output<T>& output) noexcept {
    output.edge_.close();
    if (output.errors_) {
      output.errors_->close();
    }
  }
};

}  // namespace detail
}  // namespace tapeline
