#pragma once

// The three kinds of node in a graph. All of one node's methods are called from one thread, and
// none may wait: a node that cannot go on returns, and is called again. Throwing stops the run.

#include <chrono>
#include <cstddef>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/doorbell.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/output.hpp>

namespace tapeline {

class Graph;

/// What one poll did, and what would give the next one something to do.
struct Step {
  /// Records or other units handled. A thread idles only when all its nodes report 0.
  std::size_t work = 0;
  /// When to poll again even if no input comes.
  std::chrono::nanoseconds deadline = std::chrono::nanoseconds::max();
  /// A file descriptor that will turn readable when there is input, or -1.
  int descriptor = -1;
  /// From a source: it has nothing more, ever.
  bool done = false;
  /// From a source with doorbells, when it had no work: it need not be polled again until one of
  /// them rings or the deadline comes, and until then it has no backlog.
  bool may_park = false;
};

/// What a node is given before its first record.
struct Context {
  std::string_view name;
  CounterRegistry* counters = nullptr;
  /// Memory on the NUMA node where the operator will run. It outlives the operator.
  std::pmr::memory_resource* memory = std::pmr::get_default_resource();

  [[nodiscard]] Counter& counter(std::string_view counter_name) const {
    return counters->counter(name, counter_name);
  }
};

/// What sources, operators and sinks have in common.
class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  /// Called once before any thread starts: the place to allocate and to make counters.
  virtual void open(const Context& /*context*/) {}
};

template <class Out>
class Source : public Node {
 public:
  using OutputType = Out;

  /// Emits what is ready, as far as there is room.
  virtual Step poll(std::chrono::nanoseconds now, Output<Out>& output) = 0;

  /// Called if the run is asked to stop. By default the source is ended there and then; one
  /// that returns true is polled on until it is `done`.
  virtual bool wind_down() { return false; }

  /// One for each socket or queue that it reads. They must outlive the run.
  [[nodiscard]] virtual std::span<Doorbell* const> doorbells() noexcept { return {}; }
};

/// The copies of one operator that a region will have once it is resized.
template <class In>
class Successors {
 public:
  /// Each is of the type that the region's factory made, and has been opened.
  [[nodiscard]] virtual std::span<Node* const> all() const noexcept = 0;
  /// The one that will be given records like this from now on.
  [[nodiscard]] virtual Node& owner_of(const In& record) = 0;

  Successors() = default;
  Successors(const Successors&) = delete;
  Successors& operator=(const Successors&) = delete;
  virtual ~Successors() = default;
};

template <class In, class Out>
class Operator : public Node {
 public:
  using InputType = In;
  using OutputType = Out;

  /// Takes records from the front of `batch` and returns how many; the rest are offered again.
  /// The batch is whatever was ready, and is valid only during the call.
  virtual std::size_t push(std::size_t input, std::span<const Item<In>> batch,
                           Output<Out>& output) = 0;

  /// Takes a progress mark, or returns false to be offered it again. The default passes the marks
  /// of a lone input on. An operator that holds records back must hold marks back too.
  virtual bool progress(std::size_t /*input*/, Mark mark, Output<Out>& output) {
    if (inputs_ > 1) {
      return true;  // One input's promise does not bind the others.
    }
    if (output.room() == 0) {
      return false;
    }
    output.mark(mark);
    return true;
  }

  /// Takes a control record, such as a loss, or returns false to be offered it again. The default
  /// passes it on if the output is of its type. An operator that holds records back should hold
  /// these in their places too.
  virtual bool control(std::size_t /*input*/, [[maybe_unused]] const Item<In>& record,
                       [[maybe_unused]] Output<Out>& output) {
    if constexpr (std::is_same_v<In, Out>) {
      if (output.room() == 0) {
        return false;
      }
      output.emit(record);
    }
    return true;
  }

  /// Takes the end of an input, or returns false to be offered it again. The output ends when
  /// every input's end has been taken, so this is the place to flush.
  virtual bool finish(std::size_t /*input*/, Output<Out>& /*output*/) { return true; }

  /// Called on every step, after any input has been offered: the place for timers.
  virtual Step poll(std::chrono::nanoseconds /*now*/, Output<Out>& /*output*/) { return {}; }

  /// Whether it keeps state by key, so that all the records of a key must reach one channel.
  [[nodiscard]] virtual bool is_keyed() const noexcept { return false; }
  /// Called on a keyed operator when its region is resized, while no node is running. It must move
  /// the state of each key to that key's new owner, which may be itself.
  virtual void hand_over(Successors<In>& /*successors*/) {}

 private:
  friend class Graph;
  std::size_t inputs_ = 1;
};

/// The end of a path. The methods mean what Operator's do.
template <class In>
class Sink : public Node {
 public:
  using InputType = In;

  virtual std::size_t push(std::span<const Item<In>> batch) = 0;
  virtual bool progress(Mark /*mark*/) { return true; }
  virtual bool control(const In& /*record*/) { return true; }
  virtual bool finish() { return true; }
  virtual Step poll(std::chrono::nanoseconds /*now*/) { return {}; }
};

}  // namespace tapeline
