#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>

namespace tapeline::feeds {

/// Zeroed memory that comes straight from the kernel and goes straight back. Large sizes ask for
/// huge pages, without which each random access would also miss the TLB.
class ZeroedPages {
 public:
  /// With a `reserve`, which must outlive it, they come from that instead. Throws std::bad_alloc.
  explicit ZeroedPages(std::size_t size, std::pmr::memory_resource* reserve = nullptr);

  [[nodiscard]] void* data() const noexcept { return data_; }

 private:
  struct Unmap {
    std::size_t size;
    std::pmr::memory_resource* reserve;
    void operator()(void* mapping) const noexcept;
  };

  std::unique_ptr<void, Unmap> mapping_;
  void* data_ = nullptr;
};

}  // namespace tapeline::feeds
