#pragma once

#include <memory_resource>

namespace tapeline::python {

/// Large blocks in transparent huge pages, which a new table fills with 1/512 of the page faults.
/// Even those would be most of a merge, so up to 1 GiB of freed blocks are kept for the next,
/// unless the OS wants them. It serves any thread, and lasts for ever.
[[nodiscard]] std::pmr::memory_resource* huge_pages();

}  // namespace tapeline::python
