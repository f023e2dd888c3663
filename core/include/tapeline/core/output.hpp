#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/detail/error_port.hpp>
#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/record_traits.hpp>
#include <tapeline/core/rejected.hpp>

namespace tapeline {

namespace detail {
struct OutputControl;

/// The nodes that share a source's thread.
class Downstream {
 public:
  virtual void step_downstream() noexcept = 0;

 protected:
  Downstream() = default;
  Downstream(const Downstream&) = default;
  Downstream& operator=(const Downstream&) = default;
  ~Downstream() = default;
};

}  // namespace detail

/// Where an operator puts its results: the edge to the next operator, and its error port.
/// Nothing here blocks or allocates.
template <class T>
class Output {
 public:
  explicit Output(detail::Ring<T>& edge, detail::Ring<Rejected<T>>* errors = nullptr)
      : edge_(edge),
        errors_(errors != nullptr ? std::make_unique<detail::ErrorPort<T>>(*errors) : nullptr) {}

  /// How many calls of emit(), mark() and reject() may follow. Each uses one.
  /// It may be an underestimate, so a node that waits for several slots at once says how many.
  [[nodiscard]] std::size_t room(std::size_t needed = 1) noexcept {
    const std::size_t wanted = std::max(needed, (edge_.capacity() + 1) / 2);
    const std::size_t on_edge = edge_.room(wanted);
    return errors_ ? std::min(on_edge, errors_->room(wanted)) : on_edge;
  }

  /// Passes a record on, in its place.
  void emit(const Item<T>& item) { emit(item.value, item.stamp); }
  /// Passes on as many as there is room for, faster than one by one, and returns how many.
  [[nodiscard]] std::size_t emit_while_room(std::span<const Item<T>> items) noexcept {
    items = items.first(std::min(items.size(), room()));
    // A copy lives in registers, where the stores to the slots cannot be taken to change it.
    detail::RingWriter<T> edge = edge_;
    for (const Item<T>& item : items) {
      edge.push(item.value, item.stamp.ordinal());
    }
    edge_ = edge;
    last_ordinal_ = items.empty() ? last_ordinal_ : items.back().stamp.ordinal();
    ledger_.out += items.size();
    return items.size();
  }
  /// Emits a result in the place of the record stamped `cause`. Inside a parallel region, push()
  /// must give the cause: it is how the channels are put back in order.
  void emit(const T& value, Stamp cause) { emit_numbered(value, cause.ordinal()); }
  /// From progress() or finish(), the result takes the place of that mark or of the end.
  void emit(const T& value) { emit_numbered(value, cause_); }
  /// For a source with doorbells: takes what it has emitted through the other nodes of its thread
  /// at once, and not after its poll. That costs a step of each, so it suits a record after a lull.
  void send_now() const noexcept {
    if (downstream_ != nullptr) {
      downstream_->step_downstream();
    }
  }

  /// Promises that no record with a lower key will follow.
  void mark(Mark promise) {
    require_room(edge_);
    last_ordinal_ = std::max(last_ordinal_, cause_);
    edge_.push_mark(promise, last_ordinal_);
    ++marks_;
  }
  /// Sends a record to the error port. Without one, it is only counted. Inside a parallel region,
  /// a `cause` keeps the rejections of all channels in the order of width 1.
  template <class Record = T>
  void reject(const Record& value, std::string_view reason, Stamp cause = {}) {
    if (errors_) {
      require_room(*errors_);
      last_error_ordinal_ = std::max(last_error_ordinal_, cause.ordinal());
      detail::port_of_type<Record>(*errors_).push(value, reason, last_error_ordinal_);
    } else {
      RecordTraits<Record>::discard(value);
    }
    ++ledger_.rejected;
  }
  /// Accounts for a record that is left out on purpose.
  template <class In>
  void filter(const In& value) noexcept {
    RecordTraits<In>::discard(value);
    ++ledger_.filtered;
  }
  /// Accounts for input that never became a record: left out on purpose, or unfit to be one.
  void count_filtered(std::uint64_t count) noexcept { ledger_.filtered += count; }
  void count_rejected(std::uint64_t count) noexcept { ledger_.rejected += count; }
  /// Accounts for records that were lost because there was no room.
  void count_dropped(std::uint64_t count) noexcept { ledger_.dropped += count; }

  /// Says that input received at `oldest` is still to be emitted, so that a merge's hold does not
  /// blame the feed for it. The default suits a file: all of it is there, and is always waited for.
  void declare_backlog(std::chrono::nanoseconds oldest = std::chrono::nanoseconds::min()) noexcept {
    set_backlog(oldest, carried_backlog_);
  }
  void clear_backlog() noexcept { declare_backlog(detail::no_backlog); }

 private:
  friend struct detail::OutputControl;

  template <class Writer>
  static void require_room(Writer& writer) {
    if (!writer.has_room()) [[unlikely]] {
      throw std::logic_error("an operator wrote to a full output; check room() before each batch");
    }
  }

  void emit_numbered(const T& value, std::uint64_t ordinal) {
    require_room(edge_);
    last_ordinal_ = ordinal;
    edge_.push(value, ordinal);
    if (RecordTraits<T>::is_control(value)) [[unlikely]] {
      ++controls_;
    } else {
      ++ledger_.out;
    }
  }

  // Stores only a change, because each store takes a cache line away from the reader.
  void set_backlog(std::chrono::nanoseconds own, std::chrono::nanoseconds carried) noexcept {
    if (std::min(own, carried) != std::min(own_backlog_, carried_backlog_)) {
      edge_.declare_backlog(std::min(own, carried));
    }
    own_backlog_ = own;
    carried_backlog_ = carried;
  }

  detail::RingWriter<T> edge_;
  std::unique_ptr<detail::AnyErrorPort> errors_;
  detail::Downstream* downstream_ = nullptr;
  Ledger ledger_;
  std::uint64_t marks_ = 0;
  std::uint64_t controls_ = 0;
  std::uint64_t cause_ = 0;
  std::uint64_t last_ordinal_ = 0;
  std::uint64_t last_error_ordinal_ = 1;
  std::chrono::nanoseconds own_backlog_ = detail::no_backlog;
  std::chrono::nanoseconds carried_backlog_ = detail::no_backlog;
};

}  // namespace tapeline
