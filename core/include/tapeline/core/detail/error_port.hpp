#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/rejected.hpp>

namespace tapeline::detail {

/// The writing end of an error port, which may carry a node's input type or its output type.
class AnyErrorPort {
 public:
  AnyErrorPort() = default;
  AnyErrorPort(const AnyErrorPort&) = delete;
  AnyErrorPort& operator=(const AnyErrorPort&) = delete;
  virtual ~AnyErrorPort() = default;

  [[nodiscard]] virtual std::size_t room(std::size_t wanted) noexcept = 0;
  [[nodiscard]] bool has_room() noexcept { return room(1) > 0; }
  virtual void push_skip(std::uint64_t ordinal) noexcept = 0;
  virtual void close() noexcept = 0;
};

template <class T>
class ErrorPort final : public AnyErrorPort {
 public:
  explicit ErrorPort(Ring<Rejected<T>>& ring) noexcept : writer_(ring) {}

  [[nodiscard]] std::size_t room(std::size_t wanted) noexcept override {
    return writer_.room(wanted);
  }
  void push(const T& value, std::string_view reason, std::uint64_t ordinal) noexcept {
    writer_.push({value, reason}, ordinal);
  }
  void push_skip(std::uint64_t ordinal) noexcept override { writer_.push_skip(ordinal); }
  void close() noexcept override { writer_.close(); }

 private:
  RingWriter<Rejected<T>> writer_;
};

template <class T>
[[nodiscard]] ErrorPort<T>& port_of_type(AnyErrorPort& port) {
  auto* const typed = dynamic_cast<ErrorPort<T>*>(&port);
  if (typed == nullptr) {
    throw std::logic_error(
        "a node rejected a record of another type than its error port carries. Ask for the port "
        "with that type, as in graph.errors<Trade>(bars).");
  }
  return *typed;
}

}  // namespace tapeline::detail
