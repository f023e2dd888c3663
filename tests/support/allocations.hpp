#pragma once

// Linking allocations.cpp replaces operator new in a test program, so that it can be counted.

#include <cstddef>

namespace tapeline::test {

/// Whether the calling thread's allocations are counted from now on.
void watch_allocations(bool watched) noexcept;

/// How many all watched threads have made since the last call.
std::size_t take_allocation_count() noexcept;

}  // namespace tapeline::test
