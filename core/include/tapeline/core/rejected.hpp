#pragma once

#include <string_view>

namespace tapeline {

/// What an error port carries. `reason` is text that outlives the run, such as a literal.
template <class T>
struct Rejected {
  T value;
  std::string_view reason;
};

}  // namespace tapeline
