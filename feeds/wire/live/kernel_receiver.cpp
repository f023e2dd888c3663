#include "feeds/wire/live/kernel_receiver.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include <linux/net_tstamp.h>
#include <linux/sock_diag.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tapeline::feeds {
namespace {

// A card's clock may run free, or on TAI. It is believed only while it agrees with the host's.
constexpr std::int64_t most_hardware_skew = 1'000'000;

std::int64_t nanoseconds_of(const timespec& time) noexcept {
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

}  // namespace

KernelNotes KernelNotes::of(msghdr& message) noexcept {
  KernelNotes notes;
  for (cmsghdr* note = CMSG_FIRSTHDR(&message); note != nullptr;
       note = CMSG_NXTHDR(&message, note)) {
    if (note->cmsg_level == SOL_SOCKET && note->cmsg_type == SO_TIMESTAMPING) {
      std::array<timespec, 3> times{};
      std::memcpy(times.data(), CMSG_DATA(note), sizeof(times));
      const std::int64_t software = nanoseconds_of(times[0]);
      const std::int64_t hardware = nanoseconds_of(times[2]);
      if (software != 0) {
        notes.time = std::abs(hardware - software) <= most_hardware_skew ? hardware : software;
      }
    } else if (note->cmsg_level == SOL_SOCKET && note->cmsg_type == SO_RXQ_OVFL) {
      std::memcpy(&notes.drops.emplace(), CMSG_DATA(note), sizeof(std::uint32_t));
    }
  }
  return notes;
}

KernelReceiver::KernelReceiver(UdpSocket socket, std::size_t buffer_size)
    : socket_(std::move(socket)),
      buffer_size_(socket_.grow_receive_buffer(buffer_size)),
      doorbell_(socket_.get()),
      bytes_(
          std::make_unique_for_overwrite<char[]>(largest_batch * slot_size))  // NOLINT(*-c-arrays)
{
  socket_.set(SOL_SOCKET, SO_RXQ_OVFL, 1);
  socket_.set(SOL_SOCKET, SO_TIMESTAMPING,
              SOF_TIMESTAMPING_RX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE |
                  SOF_TIMESTAMPING_RX_HARDWARE | SOF_TIMESTAMPING_RAW_HARDWARE);
  for (std::size_t slot = 0; slot < largest_batch; ++slot) {
    parts_[slot] = {&bytes_[slot * slot_size], slot_size};
    msghdr& message = messages_[slot].msg_hdr;
    message.msg_iov = &parts_[slot];
    message.msg_iovlen = 1;
    message.msg_control = &controls_[slot];
    message.msg_controllen = sizeof(Control);
  }
}

// The first datagram after a lull is only looked at. It is then not kept waiting while the kernel
// frees it and looks for a second, which saves a twentieth of its way on loopback. The C library's
// wrapper would add two atomic operations, to make the call a cancellation point.
int KernelReceiver::peek() noexcept {
  const ssize_t size =
      ::syscall(SYS_recvmsg, socket_.get(), &messages_[0].msg_hdr, MSG_DONTWAIT | MSG_PEEK);
  messages_[0].msg_len = static_cast<unsigned>(size);
  return size < 0 ? -1 : 1;
}

DatagramReceiver::Batch KernelReceiver::receive(std::int64_t now) {
  if (!doorbell_.answer()) {
    return {};
  }
  const bool peeks = state_ == State::empty;
  const int got =
      peeks ? peek()
            : ::recvmmsg(socket_.get(), messages_.data(), largest_batch, MSG_DONTWAIT, nullptr);
  if (got <= 0) {
    // A connected socket hears of it when nobody is at the other end.
    if (errno != EAGAIN && errno != EINTR && errno != ECONNREFUSED && errno != EHOSTUNREACH &&
        errno != ENETUNREACH) [[unlikely]] {
      throw socket_.error("receive");
    }
    // Any other failure leaves a datagram that was looked at where it is.
    state_ = errno == EAGAIN ? State::empty : state_;
    return {.drained = errno == EAGAIN};
  }
  const auto count = static_cast<unsigned>(got);
  for (std::size_t slot = 0; slot < count; ++slot) {
    const KernelNotes notes = KernelNotes::of(messages_[slot].msg_hdr);
    messages_[slot].msg_hdr.msg_controllen = sizeof(Control);
    datagrams_[slot] = {{&bytes_[slot * slot_size], messages_[slot].msg_len},
                        notes.time.value_or(now)};
    if (notes.drops) [[unlikely]] {
      drops_ += *notes.drops - static_cast<std::uint32_t>(drops_);  // The kernel's count wraps.
    }
  }
  const std::size_t given_before = state_ == State::peeked ? 1 : 0;
  const bool drained = !peeks && count < largest_batch;
  if (peeks) {
    state_ = State::peeked;
  } else {
    state_ =
        count == given_before || (drained && doorbell_.is_watched()) ? State::empty : State::busy;
  }
  return {std::span(datagrams_).first(count).subspan(given_before), drained};
}

std::uint64_t KernelReceiver::drops_in_all() const noexcept {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof(figures);
  const bool is_told =
      ::getsockopt(socket_.get(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size) == 0;
  return drops_ + (is_told ? figures[SK_MEMINFO_DROPS] - static_cast<std::uint32_t>(drops_) : 0);
}

std::unique_ptr<DatagramReceiver> open_udp_receiver(const UdpEndpoint& endpoint,
                                                    std::size_t buffer_size) {
  UdpSocket socket(endpoint);
  socket.grow_receive_buffer(buffer_size);  // A group may be busy from the moment it is joined.
  socket.listen();
  return std::make_unique<KernelReceiver>(std::move(socket), buffer_size);
}

}  // namespace tapeline::feeds
