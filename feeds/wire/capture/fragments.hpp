#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/wire/capture/datagrams.hpp"

namespace tapeline::feeds {

/// Part of what an IP packet carries, such as a UDP datagram with its header.
struct Fragment {
  /// Offsets count these, and every piece but the last is a whole number of them.
  static constexpr std::size_t unit = 8;
  static constexpr std::size_t largest_whole = 65'535;

  struct Key {
    friend bool operator==(const Key&, const Key&) = default;

    Address source;  ///< Neither has a port.
    Address destination;
    std::uint32_t id = 0;
    std::uint8_t protocol = 0;
  };

  [[nodiscard]] std::size_t end() const noexcept { return offset + bytes.size(); }
  [[nodiscard]] bool is_possible() const noexcept {
    return end() <= largest_whole && (is_last || bytes.size() % unit == 0);
  }

  Key key;
  std::size_t offset = 0;
  bool is_last = false;
  std::string_view bytes{};
  Checksum fcs = Checksum::none;
};

/// Puts datagrams together from pieces that come in any order, or twice.
class Reassembler {
 public:
  static constexpr std::size_t most_open = 64;
  /// Ids are soon used again, and an old piece must never complete a newer datagram. So one is
  /// given up after this long, or after about half as many packets as IPv4 has ids.
  static constexpr std::uint64_t longest_wait_nanoseconds = 1'000'000'000;
  static constexpr std::uint64_t longest_wait_packets = 30'000;

  struct Moment {
    std::int64_t time = 0;
    std::uint64_t packet = 0;
  };
  struct Progress {
    std::optional<std::string_view> whole{};  ///< Valid until the next call.
    std::uint16_t port = 0;                   ///< 0 until the first piece has come.
    Checksum fcs = Checksum::none;            ///< It fails if that of any piece does.
  };

  /// The fragment must be possible.
  [[nodiscard]] Progress add(const Fragment& fragment, Moment now);
  /// Those given up, and those still waited for.
  [[nodiscard]] std::uint64_t incomplete() const noexcept;

 private:
  struct Assembly {
    [[nodiscard]] bool is_whole() const noexcept;
    [[nodiscard]] bool lacks_pieces() const noexcept { return !is_whole() && !is_echo; }
    [[nodiscard]] bool has_expired(Moment now) const noexcept;
    [[nodiscard]] bool contradicts(const Fragment& fragment) const noexcept;
    void put(const Fragment& fragment);

    Fragment::Key key;
    Moment began{};
    std::string bytes{};
    std::bitset<Fragment::largest_whole / Fragment::unit + 1> units{};
    std::size_t reach = 0;  ///< The end of the furthest piece.
    std::size_t unit_count = 0;
    Checksum fcs = Checksum::none;
    bool has_last = false;
    /// So far it only repeats the whole datagram that `bytes` held, as a mirrored port does.
    bool is_echo = false;
  };

  Assembly& assembly_for(const Fragment& fragment, Moment now);
  void restart(Assembly& assembly, Moment now, bool may_echo) noexcept;

  std::vector<Assembly> assemblies_;
  std::uint64_t given_up_ = 0;
};

}  // namespace tapeline::feeds
