#include "feeds/wire/capture/checksums.hpp"

#include <isa-l/crc.h>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::ptrdiff_t word = sizeof(std::uint64_t);

/// A ones' complement sum is a sum modulo 65,535, which is the same in words of any even width and,
/// but for a swap of its bytes, in either byte order (RFC 1071). So it adds wide little-endian
/// words.
class Sum {
 public:
  void add(std::uint64_t bits) noexcept {
    carries_ += __builtin_add_overflow(words_, bits, &words_) ? 1U : 0U;
  }

  /// There must be at least one word of them.
  [[gnu::always_inline]] void add(std::string_view bytes) noexcept {
    const char* at = bytes.data();
    const char* const last = at + bytes.size() - word;
    for (; last - at > 3 * word; at += 4 * word) {
      for (std::ptrdiff_t offset = 0; offset < 4 * word; offset += word) {
        add(wire::little<std::uint64_t>(at + offset));
      }
    }
    for (; at < last; at += word) {
      add(wire::little<std::uint64_t>(at));
    }
    // The last load ends with the bytes, and loses those that have been added.
    add(wire::little<std::uint64_t>(last) >> (8 * (at - last)));
  }

  [[nodiscard]] std::uint16_t result() const noexcept {
    const std::uint64_t folded = (words_ >> 32U) + (words_ & 0xffff'ffffU) + carries_;
    return wire::swapped(static_cast<std::uint16_t>(folded % 0xffff));
  }

 private:
  std::uint64_t words_ = 0;
  std::uint64_t carries_ = 0;
};

}  // namespace

std::uint16_t udp_error(std::string_view addresses, std::string_view datagram) noexcept {
  constexpr std::uint32_t udp_protocol = 17;
  Sum sum;
  sum.add(wire::swapped(static_cast<std::uint32_t>(udp_protocol + datagram.size())));
  if (std::ssize(addresses) == word) [[likely]] {
    sum.add(wire::little<std::uint64_t>(addresses, 0));
  } else {
    sum.add(addresses);
  }
  sum.add(datagram);
  return sum.result();
}

Checksum check_fcs(std::string_view frame) noexcept {
  const std::size_t covered = frame.size() - fcs_size;
  const auto fcs = wire::little<std::uint32_t>(frame, covered);
  if (fcs == 0) {
    return Checksum::none;
  }
  // NOLINTNEXTLINE(*-reinterpret-cast): ISA-L takes unsigned bytes
  const auto* const bytes = reinterpret_cast<const unsigned char*>(frame.data());
  return crc32_gzip_refl(0, bytes, covered) == fcs ? Checksum::holds : Checksum::fails;
}

}  // namespace tapeline::feeds
