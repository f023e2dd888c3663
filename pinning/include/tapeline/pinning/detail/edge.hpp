#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <utility>
#include <vector>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/detail/ring_gauge.hpp>
#include <tapeline/core/output.hpp>
#include <tapeline/pinning/detail/runners/spillway.hpp>

namespace tapeline::detail {

/// An edge of any record type. Its ring is made last, when the plan has given it a size and a home.
/// The edges of a channel that is not in use have none.
class AnyEdge {
 public:
  AnyEdge() = default;
  AnyEdge(const AnyEdge&) = delete;
  AnyEdge& operator=(const AnyEdge&) = delete;
  virtual ~AnyEdge() = default;

  virtual void allocate(std::size_t capacity, std::pmr::memory_resource* memory) = 0;
  /// After allocate(): gives the reader a ring of its own, which the spillway fills.
  virtual void add_spillway(SpillwaySetup setup, std::size_t capacity,
                            std::pmr::memory_resource* memory) = 0;
  virtual void release() noexcept = 0;

  /// Any thread; see RingGauge.
  [[nodiscard]] virtual bool starves_reader() const noexcept = 0;
  [[nodiscard]] virtual bool holds_up_writer() const noexcept = 0;

  /// Of the node that writes this edge. Null if none was asked for.
  [[nodiscard]] std::unique_ptr<AnyErrorPort> open_error_port() const {
    return errors != nullptr ? errors->open_as_error_port() : nullptr;
  }

  AnyEdge* errors = nullptr;
  /// Null if it has none.
  std::unique_ptr<Runner> spillway;

 private:
  [[nodiscard]] virtual std::unique_ptr<AnyErrorPort> open_as_error_port() { return nullptr; }
};

template <class T>
struct Edge : AnyEdge {
  void allocate(std::size_t capacity, std::pmr::memory_resource* memory) override {
    release();
    ring.emplace(capacity, memory);
  }
  void add_spillway(SpillwaySetup setup, std::size_t capacity,
                    std::pmr::memory_resource* memory) override {
    spillway =
        std::make_unique<Spillway<T>>(*ring, outlet.emplace(capacity, memory), std::move(setup));
  }
  void release() noexcept override {
    spillway.reset();
    outlet.reset();
    ring.reset();
  }

  [[nodiscard]] bool starves_reader() const noexcept override {
    return ring && RingGauge::level(*ring) == RingLevel::empty &&
           (!outlet || RingGauge::level(*outlet) == RingLevel::empty);
  }
  [[nodiscard]] bool holds_up_writer() const noexcept override {
    return ring && RingGauge::level(*ring) == RingLevel::backed_up;
  }

  [[nodiscard]] Ring<T>& ring_to_read() noexcept { return outlet ? *outlet : *ring; }

  std::optional<Ring<T>> ring;
  std::optional<Ring<T>> outlet;
};

template <class T>
class ErrorEdge final : public Edge<Rejected<T>> {
  [[nodiscard]] std::unique_ptr<AnyErrorPort> open_as_error_port() override {
    return std::make_unique<ErrorPort<T>>(*this->ring);
  }
};

/// Of those that are in use.
template <class T>
[[nodiscard]] std::vector<Ring<T>*> rings_of(const std::vector<Edge<T>*>& edges, bool to_read) {
  std::vector<Ring<T>*> rings;
  rings.reserve(edges.size());
  for (Edge<T>* edge : edges) {
    if (edge->ring) {
      rings.push_back(to_read ? &edge->ring_to_read() : &*edge->ring);
    }
  }
  return rings;
}
template <class T>
[[nodiscard]] std::vector<Ring<T>*> rings_to_read(const std::vector<Edge<T>*>& edges) {
  return rings_of(edges, /*to_read=*/true);
}
template <class T>
[[nodiscard]] std::vector<Ring<T>*> rings_to_write(const std::vector<Edge<T>*>& edges) {
  return rings_of(edges, /*to_read=*/false);
}

}  // namespace tapeline::detail
