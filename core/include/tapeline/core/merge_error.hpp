#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <tapeline/core/record_traits.hpp>

namespace tapeline {

/// A merge met a record that it may not pass on. The record is not consumed, so every later
/// poll throws again.
class MergeError : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t { late, bad_time, too_many_groups };

  MergeError(Cause cause, std::uint32_t port, std::uint64_t record_number, const std::string& key);

  [[nodiscard]] Cause cause() const noexcept { return cause_; }
  [[nodiscard]] std::uint32_t port() const noexcept { return port_; }
  /// Counts the port's records from 1.
  [[nodiscard]] std::uint64_t record_number() const noexcept { return record_number_; }
  /// In a graph, the name of the merge.
  [[nodiscard]] std::string node() const { return node_ ? *node_ : std::string(); }
  void set_node(std::string_view name) { node_ = std::make_shared<const std::string>(name); }

 private:
  std::shared_ptr<const std::string> node_;  // Copying an exception must not throw.
  Cause cause_;
  std::uint32_t port_;
  std::uint64_t record_number_;
};

/// What a merger of T throws: a MergeError with a copy of the record.
template <class T>
class RecordError : public MergeError {
 public:
  RecordError(const MergeError& error, const T& record)
      : MergeError(error), record_(std::bit_cast<Bytes>(record)) {}

  [[nodiscard]] T record() const noexcept { return std::bit_cast<T>(record_); }

 private:
  // Memory for exceptions is not aligned widely enough for every T.
  using Bytes = std::array<std::byte, sizeof(T)>;

  Bytes record_;
};

}  // namespace tapeline
