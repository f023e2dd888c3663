#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include <tapeline/core/item.hpp>

#include "feeds/io/bytes/zeroed_pages.hpp"

namespace tapeline::feeds {

/// Carries copies of datagrams from a live thread to a cold one, end to end in one array.
///
/// Threads: one pushes, and never waits, allocates or calls the kernel. One other pops.
class PacketRing {
 public:
  struct Packet {
    std::int64_t time = 0;
    std::uint8_t line = 0;
    bool is_recovered = false;
    std::string_view bytes{};
  };

  /// The most that a UDP datagram can carry over IPv4.
  static constexpr std::size_t longest = 65'507;

  /// `size` is in bytes, and is rounded up to a power of two. Throws std::bad_alloc.
  explicit PacketRing(std::size_t size)
      : size_(std::bit_ceil(size)), pages_(size_ + space_for(longest)) {
    // No packet then pays for a first touch.
    std::memset(pages_.data(), 0, size_ + space_for(longest));
  }

  /// A packet that does not fit is counted.
  void push(const Packet& packet) noexcept {
    const std::uint64_t end = pushed_ + space_for(packet.bytes.size());
    if (end - popped_seen_ > size_) [[unlikely]] {
      // Acquire pairs with the release in pop(), so that no packet is overwritten as it is read.
      popped_seen_ = shared_popped_.load(std::memory_order_acquire);
    }
    if (end - popped_seen_ > size_ || packet.bytes.size() > longest) [[unlikely]] {
      dropped_.store(dropped() + 1, std::memory_order_relaxed);
      return;
    }
    const Header header{packet.time, static_cast<std::uint32_t>(packet.bytes.size()), packet.line,
                        packet.is_recovered};
    std::memcpy(at(pushed_), &header, sizeof(header));
    packet.bytes.copy(at(pushed_) + sizeof(header), packet.bytes.size());
    pushed_ = end;
    // Release pairs with the acquire in look(): whoever sees this end sees the bytes before it.
    shared_pushed_.store(end, std::memory_order_release);
  }

  /// Brings all that has been pushed into view of front().
  void look() noexcept { pushed_seen_ = shared_pushed_.load(std::memory_order_acquire); }
  /// Its bytes last until pop().
  [[nodiscard]] std::optional<Packet> front() const noexcept {
    if (popped_ == pushed_seen_) {
      return std::nullopt;
    }
    Header header{};
    std::memcpy(&header, at(popped_), sizeof(header));
    return Packet{
        header.time, header.line, header.is_recovered, {at(popped_) + sizeof(header), header.size}};
  }
  void pop(const Packet& first) noexcept {
    popped_ += space_for(first.bytes.size());
    shared_popped_.store(popped_, std::memory_order_release);
  }

  /// Any thread.
  [[nodiscard]] std::uint64_t dropped() const noexcept {
    return dropped_.load(std::memory_order_relaxed);
  }

 private:
  struct Header {
    std::int64_t time;
    std::uint32_t size;
    std::uint8_t line;
    bool is_recovered;
  };

  [[nodiscard]] static constexpr std::size_t space_for(std::size_t bytes) noexcept {
    return sizeof(Header) + ((bytes + 7) & ~std::size_t{7});
  }
  // A packet that begins near the end runs on into the spare bytes, and so is never in two pieces.
  [[nodiscard]] char* at(std::uint64_t position) const noexcept {
    return static_cast<char*>(pages_.data()) + (position & (size_ - 1));
  }

  std::size_t size_;
  ZeroedPages pages_;

  alignas(cache_line) std::uint64_t pushed_ = 0;
  std::uint64_t popped_seen_ = 0;

  alignas(cache_line) std::atomic<std::uint64_t> shared_pushed_{0};
  std::atomic<std::uint64_t> dropped_{0};

  alignas(cache_line) std::uint64_t popped_ = 0;
  std::uint64_t pushed_seen_ = 0;
  std::atomic<std::uint64_t> shared_popped_{0};
};

}  // namespace tapeline::feeds
