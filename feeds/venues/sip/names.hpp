#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <vector>

#include <tapeline/feeds/feed_stream.hpp>

#include "feeds/io/input/sip_codes.hpp"

namespace tapeline::feeds::sip {

/// The numbers of one stream's instruments and sale conditions. These feeds spell both out in every
/// message, so they are found by their bytes, in flat tables.
class Names {
 public:
  /// Up to twelve bytes of a message. The tail is never 0.
  struct Key {
    std::uint64_t head = 0;
    std::uint32_t tail = 0;
  };
  /// A symbol as its field has it, and who reported it.
  struct Listing {
    std::string_view symbol;
    char participant = 0;  ///< A capital letter.
    char facility = 0;
  };
  struct Sale {
    std::uint16_t conditions = 0;
    SaleKind kind = SaleKind::trade;
  };

  explicit Names(FeedStream stream)
      : stream_(stream), instruments_(stream.memory()), sales_(stream.memory()) {}

  [[nodiscard]] std::uint32_t instrument(const Listing& listing);
  void prefetch(const Listing& listing) const noexcept;
  [[nodiscard]] Sale sale(std::string_view conditions);

  /// The first participant that had no known venue, or 0.
  [[nodiscard]] char first_unknown() const noexcept { return first_unknown_; }

 private:
  /// It probes linearly, and is at most half full.
  class Table {
   public:
    explicit Table(std::pmr::memory_resource* memory) : slots_(64, memory) {}

    [[nodiscard]] std::uint32_t find_or_add(Key key, const auto& make_value);
    void prefetch(Key key) const noexcept { __builtin_prefetch(&slots_[home_of(key)]); }

   private:
    struct Slot {
      std::uint64_t head = 0;
      std::uint32_t tail = 0;  ///< 0 in a free slot.
      std::uint32_t value = 0;
    };

    [[nodiscard]] std::size_t home_of(Key key) const noexcept;
    /// That of the key, or the free one where it belongs.
    [[nodiscard]] Slot& slot_of(Key key) noexcept;
    [[gnu::cold]] void add(Key key, std::uint32_t value);

    std::pmr::vector<Slot> slots_;
    std::size_t size_ = 0;
  };

  [[nodiscard, gnu::cold]] std::uint32_t name(const Listing& listing);
  [[nodiscard, gnu::cold]] Sale read(std::string_view conditions) const;

  FeedStream stream_;
  Table instruments_;
  Table sales_;
  char first_unknown_ = 0;
};

}  // namespace tapeline::feeds::sip
