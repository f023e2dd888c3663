// The work and memory of a grouped merge follow its records, and not its ports.

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <random>
#include <string>
#include <string_view>

#include "core/ticks.hpp"

namespace tapeline::test {
namespace {

/// A stored key that counts how often it is read.
class CountedKey {
 public:
  static inline std::size_t reads = 0;

  CountedKey() = default;
  explicit CountedKey(std::string_view text) : text_(text) {}
  CountedKey& operator=(std::string_view text) {
    text_ = text;
    return *this;
  }

  // NOLINTNEXTLINE(*-explicit-*): the merge reads a stored key by converting it
  operator std::string_view() const noexcept {
    ++reads;
    return text_;
  }
  friend std::strong_ordering operator<=>(const CountedKey& a, const CountedKey& b) noexcept {
    return std::string_view(a) <=> std::string_view(b);
  }

 private:
  std::string text_;
};

struct Print {
  [[nodiscard]] std::string_view time() const noexcept { return {digits.data(), digits.size()}; }

  std::array<char, 7> digits{};
  std::uint32_t symbol = 0;
};

struct CountedKeys : detail::RecordKeys<Print, &Print::time> {
  struct Codec : detail::KeyCodec<std::string_view> {
    using Stored = CountedKey;
  };
};

using CountedMerger =
    detail::MergerBase<CountedKeys,
                       detail::GroupedEngine<CountedKeys, detail::FixedGroup<&Print::symbol>>>;

enum class Spread : std::uint8_t { any_port, port_by_symbol, ports_in_turn, ports_in_reverse };

constexpr std::size_t records = 10'000;

std::size_t key_reads(std::size_t ports, std::uint32_t symbols, Spread spread, std::size_t buffer) {
  CountedMerger merger({.ports = ports, .capacity = 20 * records / ports, .buffer = buffer});
  std::mt19937 random(7);
  for (std::size_t number = 0; number < records; ++number) {
    Print print{.symbol = static_cast<std::uint32_t>(random() % symbols)};
    std::to_string(1'000'000 + number).copy(print.digits.data(), print.digits.size());
    const std::size_t turn = number * ports / records;
    const std::array<std::size_t, 4> port{random() % ports, print.symbol % ports, turn,
                                          ports - 1 - turn};
    EXPECT_TRUE(merger.port(port.at(static_cast<std::size_t>(spread))).try_push(print));
  }
  close_all(merger);
  CountedKey::reads = 0;
  EXPECT_EQ(merger.poll(0ns, [](const Print& /*print*/) {}), records);
  EXPECT_TRUE(merger.stats().late == 0 || merger.stats().forced != 0);
  return CountedKey::reads;
}

TEST(GroupedMergerCost, AHundredTimesThePortsReadAtMostThreeTimesTheKeys) {
  for (const Spread spread : {Spread::any_port, Spread::port_by_symbol, Spread::ports_in_turn,
                              Spread::ports_in_reverse}) {
    for (const std::uint32_t symbols : {2U, 2000U}) {
      if (spread == Spread::port_by_symbol && symbols == 2) {
        continue;  // Two rings would have to hold every record.
      }
      for (const std::size_t buffer : {records / 2, records}) {
        EXPECT_LT(key_reads(1000, symbols, spread, buffer),
                  3 * key_reads(10, symbols, spread, buffer))
            << symbols << " symbols, spread " << static_cast<int>(spread) << ", buffer " << buffer;
      }
    }
  }
}

class CountedMemory final : public std::pmr::memory_resource {
 public:
  std::size_t taken = 0;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    taken += bytes;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

TEST(GroupedMergerCost, APortTakesUnderAKibibyteBesidesItsRing) {
  const auto bytes_for = [](std::size_t ports) {
    CountedMemory memory;
    const SymbolMerger merger({.ports = ports, .capacity = 1, .memory = &memory});
    return memory.taken;
  };
  EXPECT_LT(bytes_for(1010) - bytes_for(10), 1000U * 1024U);
}

}  // namespace
}  // namespace tapeline::test
