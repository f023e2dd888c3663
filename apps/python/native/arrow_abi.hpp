#pragma once

// The layouts that Apache Arrow's C data and stream interfaces fix.

#include <cstdint>

namespace tapeline::python {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;  ///< -1 if it has not been counted.
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);  ///< Null once it has been released or moved.
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

/// Moves one of the three, as the interfaces allow.
template <class Struct>
[[nodiscard]] Struct take(Struct& source) noexcept {
  const Struct moved = source;
  source.release = nullptr;
  return moved;
}

template <class Struct>
void release_and_delete(Struct* owned) noexcept {
  if (owned->release != nullptr) {
    owned->release(owned);
  }
  delete owned;
}

}  // namespace tapeline::python
