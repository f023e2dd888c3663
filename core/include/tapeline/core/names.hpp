#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <tapeline/core/feed_channel.hpp>

namespace tapeline {

/// XXH3-64 of the text, less its top bit. It is the same on every host and in every release.
[[nodiscard]] std::int64_t hash_of(std::string_view text) noexcept;

/// What Trade::instrument stands for.
struct Instrument {
  std::string_view venue{};
  std::string_view symbol{};
  std::uint32_t input = 0;
  /// Tells apart the channels of a capture, the schemas of a DBN file and tapes that were joined.
  std::uint32_t stream = 0;
  std::int64_t symbol_hash = 0;  ///< hash_of(symbol).
  FeedChannel channel{};
};
static_assert(sizeof(Instrument) == 56, "a table may have millions");

/// The text behind the numbers in a Trade. It only grows, and nothing in it ever moves.
/// Numbers depend on thread timing, so they must never reach an output, a hash or an order.
///
/// Threads: any. Nothing takes a lock.
class NameTable {
 public:
  static constexpr std::size_t max_instruments = 4'000'000;
  static constexpr std::size_t max_conditions = std::size_t{1} << 16U;
  /// Of all venues, symbols and conditions together, in bytes.
  static constexpr std::size_t max_text = std::size_t{128} << 20U;

  NameTable();
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;
  ~NameTable();

  /// Takes the memory for a million instruments now, so that adding them allocates nothing.
  void reserve();

  /// The number of this instrument, new or not. Empty if the table is full.
  [[nodiscard]] std::optional<std::uint32_t> add_instrument(std::string_view venue,
                                                            std::string_view symbol,
                                                            std::uint32_t input,
                                                            std::uint32_t stream = 0,
                                                            FeedChannel channel = {});
  /// The same for sale conditions. No conditions are always number 0.
  [[nodiscard]] std::optional<std::uint16_t> add_conditions(std::string_view text);

  [[nodiscard]] const Instrument& instrument(std::uint32_t number) const noexcept;
  [[nodiscard]] std::string_view conditions(std::uint16_t number) const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline
