#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <sys/socket.h>

#include "feeds/wire/live/udp_socket.hpp"

namespace tapeline::feeds {

/// What the kernel attaches to a datagram.
struct KernelNotes {
  [[nodiscard]] static KernelNotes of(msghdr& message) noexcept;

  std::optional<std::int64_t> time{};
  std::optional<std::uint32_t> drops{};  ///< So far, on its socket.
};

/// Reads a socket that has been bound or connected.
class KernelReceiver final : public DatagramReceiver {
 public:
  KernelReceiver(UdpSocket socket, std::size_t buffer_size);

  [[nodiscard]] Batch receive(std::int64_t now) override;
  [[nodiscard]] Address address() const noexcept override { return socket_.address(); }
  [[nodiscard]] std::uint64_t drops_seen() const noexcept override { return drops_; }
  [[nodiscard]] std::uint64_t drops_in_all() const noexcept override;
  [[nodiscard]] std::size_t buffer_size() const noexcept override { return buffer_size_; }
  [[nodiscard]] Doorbell& doorbell() noexcept override { return doorbell_; }

 private:
  static constexpr unsigned largest_batch = 32;
  // Room for any datagram, and not a power of two, or their starts would share cache sets.
  static constexpr std::size_t slot_size = 65'536 + 1536;
  struct alignas(cmsghdr) Control {
    std::array<char, 128> bytes;
  };

  enum class State : std::uint8_t { empty, peeked, busy };

  [[nodiscard]] int peek() noexcept;

  UdpSocket socket_;
  std::size_t buffer_size_;
  Doorbell doorbell_;
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would touch 2 MiB for each of hundreds of sockets
  std::unique_ptr<char[]> bytes_;
  std::array<iovec, largest_batch> parts_{};
  std::array<Control, largest_batch> controls_{};
  std::array<mmsghdr, largest_batch> messages_{};
  std::array<ReceivedDatagram, largest_batch> datagrams_{};
  std::uint64_t drops_ = 0;
  State state_ = State::empty;
};

}  // namespace tapeline::feeds
