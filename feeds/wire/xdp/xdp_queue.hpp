#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <xdp/xsk.h>

#include "feeds/io/bytes/zeroed_pages.hpp"

namespace tapeline::feeds {

/// An AF_XDP socket on one receive queue of an interface, and the memory that its frames land in.
///
/// Threads: one.
class XdpQueue {
 public:
  static constexpr std::size_t frame_size = 2048;

  /// `bytes` is rounded up to a power of two of frames. Throws FeedError.
  XdpQueue(const std::string& interface, unsigned queue, std::size_t bytes);
  XdpQueue(const XdpQueue&) = delete;
  XdpQueue& operator=(const XdpQueue&) = delete;
  ~XdpQueue() = default;

  /// Calls `visit(number, bytes)` for every frame that has come. Each stays until give_back().
  void take(const auto& visit) {
    std::uint32_t first = 0;
    const std::uint32_t count = ::xsk_ring_cons__peek(&received_, frames_, &first);
    has_run_out_ |= held_after_take_ + count >= frames_;
    held_after_take_ = held_ += count;
    for (std::uint32_t index = first; index != first + count; ++index) {
      const xdp_desc& frame = *::xsk_ring_cons__rx_desc(&received_, index);
      visit(static_cast<std::uint32_t>(frame.addr / frame_size),
            std::string_view(static_cast<const char*>(memory_.data()) + frame.addr, frame.len));
    }
    if (count > 0) {
      ::xsk_ring_cons__release(&received_, count);
    }
  }

  void give_back(std::uint32_t number) noexcept;

  /// Whether the kernel may have found no room for a frame, since this was last asked.
  [[nodiscard]] bool has_run_out() noexcept { return std::exchange(has_run_out_, false); }

  [[nodiscard]] static std::uint32_t frames_for(std::size_t bytes) noexcept;
  [[nodiscard]] std::uint32_t frames() const noexcept { return frames_; }
  [[nodiscard]] int descriptor() const noexcept { return ::xsk_socket__fd(socket_.get()); }
  [[nodiscard]] bool is_zero_copy() const noexcept { return is_zero_copy_; }
  /// Frames that found no room, as the kernel counts them.
  [[nodiscard]] std::uint64_t drops() const noexcept;

 private:
  std::uint32_t frames_;
  std::uint32_t held_ = frames_;  // Those that the kernel has yet to be given.
  std::uint32_t held_after_take_ = 0;
  bool has_run_out_ = false;
  ZeroedPages memory_;
  xsk_ring_prod free_{};
  xsk_ring_cons unused_completions_{};
  xsk_ring_cons received_{};
  std::unique_ptr<xsk_umem, int (*)(xsk_umem*)> umem_{nullptr, ::xsk_umem__delete};
  std::unique_ptr<xsk_socket, void (*)(xsk_socket*)> socket_{nullptr, ::xsk_socket__delete};
  bool is_zero_copy_ = false;
};

}  // namespace tapeline::feeds
