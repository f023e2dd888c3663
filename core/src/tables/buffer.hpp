#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>

#include <tapeline/core/item.hpp>

namespace tapeline::detail {

/// Values that start uninitialised, since each is about to be written. Copies share them.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::size_t size, std::pmr::memory_resource* memory)
      : values_(static_cast<T*>(memory->allocate(size * sizeof(T), cache_line)),
                [size, memory](T* values) {
                  memory->deallocate(values, size * sizeof(T), cache_line);
                }),
        size_(size) {}

  [[nodiscard]] T* data() const noexcept { return values_.get(); }
  [[nodiscard]] std::span<T> span() const noexcept { return {data(), size_}; }
  [[nodiscard]] std::shared_ptr<const void> owner() const noexcept { return values_; }

 private:
  std::shared_ptr<T> values_;
  std::size_t size_ = 0;
};

}  // namespace tapeline::detail
