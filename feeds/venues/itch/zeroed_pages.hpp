#pragma once

#include <cstddef>
#include <memory>

namespace tapeline::feeds::itch {

/// Zeroed memory that comes straight from the kernel and goes straight back. Large sizes ask for
/// huge pages, without which each random access would also miss the TLB.
class ZeroedPages {
 public:
  /// Throws std::bad_alloc.
  explicit ZeroedPages(std::size_t size);

  [[nodiscard]] void* data() const noexcept { return data_; }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(void* mapping) const noexcept;
  };

  std::unique_ptr<void, Unmap> mapping_;
  void* data_ = nullptr;
};

}  // namespace tapeline::feeds::itch
