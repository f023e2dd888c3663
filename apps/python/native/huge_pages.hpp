#pragma once

#include <memory_resource>

namespace tapeline::python {

/// Large blocks in transparent huge pages, which a new table fills with 1/512 of the page faults.
/// Each goes back to the OS when it is freed. It serves any thread, and lasts for ever.
[[nodiscard]] std::pmr::memory_resource* huge_pages();

}  // namespace tapeline::python
