#pragma once

#include <atomic>
#include <cstddef>
#include <memory_resource>
#include <span>

namespace tapeline::detail {

/// Memory that is handed out in order and freed all at once. It takes no lock, and asks the system
/// for more only when what was reserved has run out.
///
/// Threads: any.
class Arena final : public std::pmr::memory_resource {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() override;

  /// Takes so many bytes for what follows, and returns them. A page of them costs nothing until it
  /// is first touched.
  std::span<std::byte> reserve(std::size_t bytes);

 private:
  struct Chunk;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::atomic<Chunk*> newest_{nullptr};
};

}  // namespace tapeline::detail
