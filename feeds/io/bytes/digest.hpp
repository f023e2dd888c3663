#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace tapeline::feeds {

/// XXH3-64 of a sequence of bytes, however it is cut into pieces.
class Digest {
 public:
  Digest();
  Digest(const Digest&) = delete;
  Digest& operator=(const Digest&) = delete;
  ~Digest();

  void add(std::string_view bytes) noexcept;
  /// Forgets all that was added.
  void reset() noexcept;
  [[nodiscard]] std::uint64_t value() const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::feeds
