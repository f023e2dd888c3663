#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>
#include <tapeline/core/status.hpp>

namespace tapeline::feeds {

/// Writes shm://NAME. It allocates nothing once it is made.
///
/// Threads: one at a time.
class Publisher {
 public:
  static constexpr std::size_t usual_capacity = std::size_t{1} << 18U;

  /// `capacity` is in records, and is rounded up to a power of two. The members of a Unix `group`
  /// may read it too. It waits for no reader, unless it is given `waits_until`: it then laps none
  /// until that is true. Throws FeedError.
  explicit Publisher(std::string_view name, std::size_t capacity = usual_capacity, Kinds kinds = {},
                     std::optional<std::uint32_t> group = {},
                     const std::atomic<bool>* waits_until = nullptr);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  /// Unless it was finished, its readers are told that it was abandoned.
  ~Publisher();

  /// For one that waits.
  void await_readers(std::size_t count) const;
  /// The table of what is published from now on. It must outlive those calls.
  void use(const NameTable& names);
  void publish(std::span<const Item<Trade>> trades);
  void publish(Status status);
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Letters, digits, `_`, `-` and `.`, and up to 200 of them.
[[nodiscard]] bool is_shared_tape_name(std::string_view name) noexcept;

}  // namespace tapeline::feeds
