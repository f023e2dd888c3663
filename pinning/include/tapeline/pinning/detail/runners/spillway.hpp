#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

struct SpillwaySetup {
  /// Whether the reader waits, through other nodes, for the writer that this edge is holding up.
  std::function<bool()> is_deadlocked;
  std::size_t most_bytes = 0;
  std::string message_when_full;
};

/// Stands before one input of a node whose inputs come from a common source. That node may need
/// more from one input than the source can send while this one is full. Only then does the spillway
/// take what is queued into memory of its own, which is the one way out that loses no order.
template <class T>
class Spillway final : public Runner {
 public:
  Spillway(Ring<T>& inlet, Ring<T>& outlet, SpillwaySetup setup)
      : inlet_(inlet), outlet_(outlet), setup_(std::move(setup)) {}

  void open(const Context& context, Role /*role*/) override {
    spilled_ = &context.counter("spilled");
  }

  Step step(std::chrono::nanoseconds /*now*/) override {
    const std::chrono::nanoseconds declared = inlet_.backlog();
    std::size_t work = 0;
    for (; !overflow_.empty() && try_pass(overflow_.front()); ++work) {
      overflow_.pop_front();
    }
    const Item<T>* head = inlet_.peek();
    for (; overflow_.empty() && head != nullptr && work <= inlet_.capacity() && try_pass(*head);
         ++work) {
      inlet_.pop();
      head = inlet_.peek();
    }
    if (work == 0 && head != nullptr && setup_.is_deadlocked()) {
      work = spill();
    }
    const bool holds_some = head != nullptr || !overflow_.empty();
    declare(holds_some ? std::chrono::nanoseconds::min() : declared);
    return {.work = work, .done = outlet_.closed()};
  }

  void doubt_backlog() noexcept override { declare(backlog_until_stepped); }

 private:
  bool try_pass(const Item<T>& item) noexcept {
    const ItemKind kind = item.stamp.kind();
    if (kind == ItemKind::end) {
      outlet_.close();
    } else if (!outlet_.has_room()) {
      return false;
    } else if (kind == ItemKind::record) {
      outlet_.push(item.value, item.stamp.ordinal());
    } else if (kind == ItemKind::mark) {
      outlet_.push_mark(read_mark(item), item.stamp.ordinal());
    } else {
      outlet_.push_skip(item.stamp.ordinal());
    }
    return true;
  }

  [[gnu::cold]] std::size_t spill() {
    if (overflow_.size() * sizeof(Item<T>) >= setup_.most_bytes) {
      throw std::runtime_error(setup_.message_when_full);
    }
    std::size_t count = 0;
    for (; count < inlet_.capacity() && inlet_.peek() != nullptr; ++count) {
      overflow_.push_back(*inlet_.peek());
      inlet_.pop();
    }
    spilled_->add(count);
    return count;
  }

  void declare(std::chrono::nanoseconds backlog) noexcept {
    if (std::exchange(backlog_, backlog) != backlog) {
      outlet_.declare_backlog(backlog);
    }
  }

  RingReader<T> inlet_;
  RingWriter<T> outlet_;
  SpillwaySetup setup_;
  std::deque<Item<T>> overflow_;
  std::chrono::nanoseconds backlog_ = no_backlog;
  Counter* spilled_ = nullptr;
};

}  // namespace tapeline::detail
