#include "feeds/wire/live/xdp_receivers.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <deque>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <sys/epoll.h>

#include <tapeline/core/item.hpp>

#include "feeds/io/input/clock.hpp"
#include "feeds/wire/live/interface_query.hpp"
#include "feeds/wire/live/kernel_receiver.hpp"
#include "feeds/wire/xdp/udp_frame.hpp"
#include "feeds/wire/xdp/xdp_filter.hpp"
#include "feeds/wire/xdp/xdp_queue.hpp"

namespace tapeline::feeds {
namespace {

using namespace std::chrono_literals;

/// A frame that has come and not yet gone back to its queue.
struct HeldFrame {
  ReceivedDatagram datagram{};
  XdpQueue* queue = nullptr;
  std::uint32_t number = 0;
  HeldFrame* next = nullptr;  ///< Of its line.
};

/// What an interface has found for one address.
struct Mailbox {
  void add(HeldFrame& frame) noexcept {
    frame.next = nullptr;
    (first == nullptr ? first : last->next) = &frame;
    last = &frame;
    damaged_before_last = damaged;
  }

  Doorbell doorbell;
  HeldFrame* first = nullptr;
  HeldFrame* last = nullptr;
  bool socket_has_input = false;
  std::uint64_t frames = 0;   ///< That came, damaged or not.
  std::uint64_t skipped = 0;  ///< That the filter sent before the latest of those, and never came.
  std::uint64_t damaged = 0;
  std::uint64_t damaged_before_last = 0;
};

}  // namespace

/// Deals the frames of an interface's queues out to its lines.
class XdpInterface final : public Poller {
 public:
  XdpInterface(const std::string& name, unsigned index)
      : name_(name), filter_(name), sockets_(::epoll_create1(EPOLL_CLOEXEC)) {
    filter_.attach(index);
    descriptors_.push_back(sockets_.get());
  }

  /// `socket` gets the address's datagrams that the filter leaves to the kernel.
  Mailbox& add(const UdpEndpoint& endpoint, std::size_t buffer_size, int socket) {
    const unsigned queues = std::min(receive_queues_of(name_), XdpFilter::most_queues);
    if (endpoint.queue >= queues) {
      throw FeedError(fmt::format("udp://{}: {} has no queue {}. Give one from 0 to {}.",
                                  endpoint.address.text(), name_, *endpoint.queue, queues - 1));
    }
    for (unsigned queue = 0; queue < queues; ++queue) {
      if (endpoint.queue.value_or(queue) == queue &&
          std::ranges::count(rings_, queue, &Ring::number) == 0) {
        add_ring(queue, buffer_size);
      }
    }
    filter_.add_address(endpoint);
    const std::uint64_t destination = (endpoint.address.low << 32U >> 16U) | endpoint.address.port;
    Mailbox& mailbox = mailboxes_.try_emplace(destination, Mailbox{Doorbell(*this)}).first->second;
    if (epoll_event event{.events = EPOLLIN, .data = {.ptr = &mailbox}};
        ::epoll_ctl(sockets_.get(), EPOLL_CTL_ADD, socket, &event) != 0) {
      throw xdp_error(name_, "watch its sockets");
    }
    return mailbox;
  }

  // Each ring is emptied, or a line whose frames lay deep in it would be taken for quiet.
  void poll(std::chrono::nanoseconds now) override {
    if (now >= next_look_ || now < next_look_ - between_looks) [[unlikely]] {
      look_at_kernel(now);
    }
    for (Ring& ring : rings_) {
      ring.queue->take([&](std::uint32_t number, std::string_view bytes) {
        deliver(ring.frames[number], bytes);
      });
    }
  }

  [[nodiscard]] std::span<const int> descriptors() const noexcept override { return descriptors_; }

  /// The kernel counts by queue, and the filter by address, with some that are still on their way.
  [[nodiscard]] std::uint64_t drops_of(const Address& address,
                                       const Mailbox& mailbox) const noexcept {
    std::uint64_t in_all = 0;
    for (const Ring& ring : rings_) {
      in_all += ring.queue->drops();
    }
    return in_all == 0 ? 0 : std::min(in_all, filter_.frames_of(address) - mailbox.frames);
  }

  [[nodiscard]] std::string_view mode() const noexcept {
    if (rings_.front().queue->is_zero_copy()) {
      return "AF_XDP, zero-copy";
    }
    return filter_.is_in_driver() ? "AF_XDP, copied in the driver" : "AF_XDP, generic mode";
  }

 private:
  static constexpr std::chrono::nanoseconds between_looks = 1ms;

  struct Ring {
    unsigned number = 0;
    std::unique_ptr<XdpQueue> queue;
    std::vector<HeldFrame> frames;
  };

  void add_ring(unsigned number, std::size_t buffer_size) {
    auto queue = std::make_unique<XdpQueue>(name_, number, buffer_size);
    std::vector<HeldFrame> frames(queue->frames());
    for (std::uint32_t frame = 0; frame < frames.size(); ++frame) {
      frames[frame] = {.queue = queue.get(), .number = frame};
    }
    filter_.add_queue(number, queue->descriptor());
    descriptors_.push_back(queue->descriptor());
    rings_.push_back({number, std::move(queue), std::move(frames)});
  }

  void deliver(HeldFrame& held, std::string_view bytes) noexcept {
    // Another core or the card wrote them, so the lines are fetched together.
    __builtin_prefetch(bytes.data() + cache_line);
    __builtin_prefetch(&bytes.back());
    XdpFilter::Stamp stamp;
    std::memcpy(&stamp, bytes.data(), sizeof(stamp));

    const UdpFrame frame(bytes.substr(sizeof(stamp)));
    Mailbox& mailbox = mailboxes_.find(frame.destination())->second;
    mailbox.skipped = std::max(stamp.number, mailbox.frames) - mailbox.frames;
    ++mailbox.frames;
    if (const std::optional<std::string_view> payload = frame.payload()) [[likely]] {
      held.datagram = {*payload, stamp.time + steady_to_utc_};
      mailbox.add(held);
    } else {
      ++mailbox.damaged;
      held.queue->give_back(held.number);
    }
    mailbox.doorbell.ring();
  }

  // The sockets seldom have anything, so they are not worth a system call in each step until they
  // do.
  void look_at_kernel(std::chrono::nanoseconds now) noexcept {
    constexpr std::chrono::nanoseconds watched_for = 1s;
    std::array<epoll_event, 64> events;  // NOLINT(*-member-init): the kernel fills it
    const int ready = ::epoll_wait(sockets_.get(), events.data(), events.size(), 0);
    for (const epoll_event& event :
         std::span(events).first(static_cast<std::size_t>(std::max(ready, 0)))) {
      auto& mailbox = *static_cast<Mailbox*>(event.data.ptr);
      mailbox.socket_has_input = true;
      mailbox.doorbell.ring();
      sockets_busy_at_ = now;
    }
    const bool are_busy = now >= sockets_busy_at_ && now - watched_for < sockets_busy_at_;
    next_look_ = are_busy ? now : now + between_looks;
    follow_utc();
  }

  // A reading counts only if nothing came between the clocks, and only if UTC has really moved.
  void follow_utc() noexcept {
    constexpr std::int64_t tolerance = 1000;
    const std::int64_t before = utc_now();
    const std::chrono::nanoseconds steady = std::chrono::steady_clock::now().time_since_epoch();
    const std::int64_t offset = before - steady.count();
    if (std::abs(offset - steady_to_utc_) > tolerance &&
        (steady_to_utc_ == 0 || utc_now() - before < tolerance)) {
      steady_to_utc_ = offset;
    }
  }

  std::vector<Ring> rings_;
  std::unordered_map<std::uint64_t, Mailbox> mailboxes_;  // By UdpFrame::destination().
  std::chrono::nanoseconds next_look_{};
  std::chrono::nanoseconds sockets_busy_at_{};
  std::int64_t steady_to_utc_ = 0;
  std::string name_;
  XdpFilter filter_;
  Descriptor sockets_;
  std::vector<int> descriptors_;
};

namespace {

/// It has a kernel socket too, which joins its group, holds its port, and gets the datagrams that
/// no ring can: fragments, jumbo frames, and those on other queues or from this host.
class XdpLine final : public DatagramReceiver {
 public:
  XdpLine(std::shared_ptr<XdpInterface> interface, UdpEndpoint endpoint, std::size_t buffer_size)
      : interface_(std::move(interface)),
        socket_(open_udp_receiver(endpoint, buffer_size)),
        buffer_size_(buffer_size) {
    endpoint.address = socket_->address();
    mailbox_ = &interface_->add(endpoint, buffer_size, socket_->doorbell().descriptor());
  }

  Batch receive(std::int64_t now) override {
    for (; lent_ > 0; --lent_) {
      const HeldFrame& frame = *std::exchange(first_lent_, first_lent_->next);
      frame.queue->give_back(frame.number);
    }
    if (!mailbox_->doorbell.is_watched()) [[unlikely]] {
      interface_->poll(std::chrono::nanoseconds(now));
    }
    if (mailbox_->socket_has_input) [[unlikely]] {
      const Batch batch = socket_->receive(now);
      mailbox_->socket_has_input = !batch.drained;
      if (!batch.datagrams.empty() || !batch.drained) {
        return {batch.datagrams, batch.drained && mailbox_->first == nullptr};
      }
    }
    first_lent_ = mailbox_->first;
    for (; mailbox_->first != nullptr && lent_ < batch_.size();
         mailbox_->first = mailbox_->first->next) {
      batch_[lent_++] = mailbox_->first->datagram;
    }
    return {std::span(batch_).first(lent_), mailbox_->first == nullptr};
  }

  [[nodiscard]] Address address() const noexcept override { return socket_->address(); }
  [[nodiscard]] std::uint64_t drops_seen() const noexcept override {
    return mailbox_->skipped + mailbox_->damaged_before_last + socket_->drops_seen();
  }
  [[nodiscard]] std::uint64_t drops_lately() const noexcept override {
    return mailbox_->skipped + mailbox_->damaged + socket_->drops_seen();
  }
  [[nodiscard]] std::uint64_t drops_in_all() const noexcept override {
    return interface_->drops_of(address(), *mailbox_) + mailbox_->damaged + socket_->drops_in_all();
  }
  [[nodiscard]] std::uint64_t damaged() const noexcept override { return mailbox_->damaged; }
  [[nodiscard]] std::size_t buffer_size() const noexcept override { return buffer_size_; }
  [[nodiscard]] Doorbell& doorbell() noexcept override { return mailbox_->doorbell; }
  [[nodiscard]] std::string_view mode() const noexcept override { return interface_->mode(); }

 private:
  std::shared_ptr<XdpInterface> interface_;
  std::unique_ptr<DatagramReceiver> socket_;
  std::size_t buffer_size_;
  Mailbox* mailbox_ = nullptr;
  HeldFrame* first_lent_ = nullptr;
  std::size_t lent_ = 0;
  std::array<ReceivedDatagram, 32> batch_{};
};

}  // namespace

std::unique_ptr<DatagramReceiver> XdpReceivers::open(const UdpEndpoint& endpoint,
                                                     std::size_t buffer_size) {
  const unsigned index = UdpSocket(endpoint).interface_index();
  std::shared_ptr<XdpInterface> interface = interfaces_[index].lock();
  if (!interface) {
    std::array<char, IF_NAMESIZE> name{};
    ::if_indextoname(index, name.data());
    interfaces_[index] = interface = std::make_shared<XdpInterface>(name.data(), index);
  }
  return std::make_unique<XdpLine>(std::move(interface), endpoint, buffer_size);
}

void XdpReceivers::require_rights(const std::string& interface) {
  static_cast<void>(XdpFilter(interface));
  if (!Descriptor(::socket(AF_XDP, SOCK_RAW | SOCK_CLOEXEC, 0)).is_open()) {
    throw xdp_error(interface, "make its socket");
  }
}

}  // namespace tapeline::feeds
