#pragma once

#include <cstddef>

#include <tapeline/core/origin.hpp>

namespace tapeline {

/// What a graph does for a record type that has no RecordTraits of its own: nothing.
template <class T>
struct DefaultRecordTraits {
  /// Called on a record that leaves a merge late or with a bad time, if the type can carry that.
  static void flag(T& /*record*/, Origin /*origin*/) noexcept {}
  /// Called on a record that will reach no sink, so that it can give back what it borrows.
  static void discard(const T& /*record*/) noexcept {}
  /// Called on a record before `copies` more of it are made, each of which will borrow the same.
  static void share(const T& /*record*/, std::size_t /*copies*/) noexcept {}

  /// Whether the record speaks of the stream and is no part of its data, as a loss does. It keeps
  /// its place through merges and regions, is never late, and is in no ledger. A node is given it
  /// in control(), and never in a batch.
  static constexpr bool is_control(const T& /*record*/) noexcept { return false; }
};

/// Specialise this, deriving from DefaultRecordTraits, to give a record type these hooks.
template <class T>
struct RecordTraits : DefaultRecordTraits<T> {};

}  // namespace tapeline
