#include "feeds/wire/xdp/xdp_queue.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <thread>

#include <fmt/format.h>
#include <sys/socket.h>

#include "feeds/wire/xdp/xdp_filter.hpp"

namespace tapeline::feeds {

static_assert(sizeof(XdpFilter::Stamp) + XdpFilter::longest_frame + XDP_PACKET_HEADROOM ==
              XdpQueue::frame_size);

std::uint32_t XdpQueue::frames_for(std::size_t bytes) noexcept {
  return static_cast<std::uint32_t>(
      std::bit_ceil(std::clamp<std::size_t>(bytes / frame_size, 64, std::size_t{1} << 19U)));
}

XdpQueue::XdpQueue(const std::string& interface, unsigned queue, std::size_t bytes)
    : frames_(frames_for(bytes)), memory_(frames_ * frame_size) {
  const xsk_umem_config umem_config{2 * frames_, 1, frame_size, 0, 0};
  xsk_umem* umem = nullptr;
  errno = -::xsk_umem__create(&umem, memory_.data(), frames_ * frame_size, &free_,
                              &unused_completions_, &umem_config);
  if (errno != 0) {
    throw xdp_error(interface, "make its rings");
  }
  umem_.reset(umem);

  // With neither XDP_COPY nor XDP_ZEROCOPY, the kernel takes zero-copy if the driver has it.
  xsk_socket_config config{};
  config.rx_size = frames_;
  config.libxdp_flags = XSK_LIBXDP_FLAGS__INHIBIT_PROG_LOAD;
  xsk_socket* socket = nullptr;
  // The kernel frees the queue of a run that has just ended a little later.
  for (int tries = 0; (errno = -::xsk_socket__create(&socket, interface.c_str(), queue, umem,
                                                     &received_, nullptr, &config)) != 0;
       ++tries) {
    // The C library can report an interface as missing when it has no descriptor to ask with.
    if (const int cause = errno;
        Descriptor(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)).is_open()) {
      errno = cause;
    }
    if (errno != EBUSY || tries == 200) {
      throw xdp_error(interface, fmt::format("bind to queue {}", queue));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  socket_.reset(socket);

  xdp_options options{};
  socklen_t size = sizeof(options);
  ::getsockopt(descriptor(), SOL_XDP, XDP_OPTIONS, &options, &size);
  is_zero_copy_ = (options.flags & XDP_OPTIONS_ZEROCOPY) != 0;
  for (std::uint32_t number = 0; number < frames_; ++number) {
    give_back(number);
  }
}

// The ring has room for every frame twice over, since the kernel tells late of those it has taken.
void XdpQueue::give_back(std::uint32_t number) noexcept {
  --held_;
  std::uint32_t index = 0;
  if (::xsk_ring_prod__reserve(&free_, 1, &index) == 1) {
    *::xsk_ring_prod__fill_addr(&free_, index) = number * frame_size;
    ::xsk_ring_prod__submit(&free_, 1);
  }
}

std::uint64_t XdpQueue::drops() const noexcept {
  xdp_statistics figures{};
  socklen_t size = sizeof(figures);
  ::getsockopt(descriptor(), SOL_XDP, XDP_STATISTICS, &figures, &size);
  return figures.rx_dropped + figures.rx_ring_full;
}

}  // namespace tapeline::feeds
