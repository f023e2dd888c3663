#include "feeds/wire/live/xdp_receivers.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include <bpf/libbpf.h>
#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/if_link.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <tapeline/core/item.hpp>

#include "feeds/io/input/clock.hpp"
#include "feeds/wire/live/interface_query.hpp"
#include "feeds/wire/live/kernel_receiver.hpp"
#include "feeds/wire/xdp/side_socket.hpp"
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

  void wake_for_socket() noexcept {
    socket_has_input = true;
    doorbell.ring();
  }

  /// A frame that has come since the count says more, and some that it took for lost may have come.
  [[nodiscard]] std::uint64_t overflowed() const noexcept {
    return frames == frames_when_counted ? std::max(skipped, counted_drops) : skipped;
  }

  Doorbell doorbell;
  HeldFrame* first = nullptr;
  HeldFrame* last = nullptr;
  bool socket_has_input = false;  ///< Or soon will.
  std::uint64_t frames = 0;       ///< That came, damaged or not.
  std::uint64_t skipped = 0;  ///< That the filter sent before the latest of those, and never came.
  std::uint64_t damaged = 0;
  std::uint64_t damaged_before_last = 0;
  std::uint64_t counted_drops = 0;
  std::uint64_t frames_when_counted = 0;
  Address address;
  NoticeReader notices;
};

unsigned queues_of(const std::string& interface) {
  return std::min(receive_queues_of(interface), XdpFilter::most_queues);
}

}  // namespace

/// Deals the frames of an interface's queues out to its lines.
class XdpInterface final : public Poller {
 public:
  XdpInterface(const std::string& name, unsigned index)
      : name_(name),
        queues_(queues_of(name)),
        filter_(name),
        sockets_(::epoll_create1(EPOLL_CLOEXEC)) {
    if (!sockets_.is_open()) {
      throw xdp_error(name_, "watch its sockets");
    }
    filter_.attach(index);
    descriptors_.push_back(sockets_.get());
  }

  /// `socket` gets the address's datagrams that the filter leaves to the kernel.
  Mailbox& add(const UdpEndpoint& endpoint, std::size_t buffer_size, int socket) {
    if (endpoint.queue >= queues_) {
      throw FeedError(fmt::format("udp://{}: {} has no queue {}. Give one from 0 to {}.",
                                  endpoint.address.text(), name_, *endpoint.queue, queues_ - 1));
    }
    for (unsigned queue = 0; queue < queues_; ++queue) {
      if (endpoint.queue.value_or(queue) == queue &&
          std::ranges::count(rings_, queue, &Ring::number) == 0) {
        add_ring(queue, buffer_size);
      }
    }
    const NoticeReader notices(filter_.add_address(endpoint));
    filter_.watch_socket(socket);
    const std::uint64_t destination = (endpoint.address.low << 32U >> 16U) | endpoint.address.port;
    Mailbox& mailbox = mailboxes_
                           .try_emplace(destination, Mailbox{.doorbell = Doorbell(*this),
                                                             .address = endpoint.address,
                                                             .notices = notices})
                           .first->second;
    events_.emplace_back();
    if (epoll_event event{.events = EPOLLIN, .data = {.ptr = &mailbox}};
        ::epoll_ctl(sockets_.get(), EPOLL_CTL_ADD, socket, &event) != 0) {
      throw xdp_error(name_, "watch its sockets");
    }
    return mailbox;
  }

  // Each ring is emptied, or a line whose frames lay deep in it would be taken for quiet.
  void poll(std::chrono::nanoseconds now) override {
    if (now >= next_look_ || now < next_look_ - between_looks) [[unlikely]] {
      follow_utc();
      look_at_sockets(now);
      count_overflow(now);
    }
    for (Ring& ring : rings_) {
      ring.queue->take([&](std::uint32_t number, std::string_view bytes) {
        deliver(ring.frames[number], bytes);
      });
    }
    // It is read after the rings, so it shows every datagram that came before one of their frames.
    if (filter_.socket_events() != socket_events_) [[unlikely]] {
      read_notices(now);
    }
  }

  [[nodiscard]] std::int64_t steady_to_utc() const noexcept { return steady_to_utc_; }

  [[nodiscard]] std::span<const int> descriptors() const noexcept override { return descriptors_; }

  /// The kernel counts by queue, and the filter by address, with some that are still on their way.
  [[nodiscard]] std::uint64_t drops_of(const Mailbox& mailbox) const noexcept {
    return drops_of(mailbox, drops_of_rings());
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

  [[nodiscard]] std::uint64_t drops_of_rings() const noexcept {
    std::uint64_t in_all = 0;
    for (const Ring& ring : rings_) {
      in_all += ring.queue->drops();
    }
    return in_all;
  }

  [[nodiscard]] std::uint64_t drops_of(const Mailbox& mailbox,
                                       std::uint64_t in_all) const noexcept {
    return in_all == 0 ? 0 : std::min(in_all, filter_.frames_of(mailbox.address) - mailbox.frames);
  }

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

  void read_notices(std::chrono::nanoseconds now) noexcept {
    socket_events_ = filter_.socket_events();
    socket_event_at_ = now;
    for (auto& [destination, mailbox] : mailboxes_) {
      if (mailbox.notices.expects_datagram()) {
        mailbox.wake_for_socket();
      }
    }
    look_at_sockets(now);
  }

  // A datagram is counted just before its socket has it, so the next steps look too.
  void look_at_sockets(std::chrono::nanoseconds now) noexcept {
    constexpr std::chrono::nanoseconds watched_for = 100us;
    const int ready =
        ::epoll_wait(sockets_.get(), events_.data(), static_cast<int>(events_.size()), 0);
    for (const epoll_event& event :
         std::span(events_).first(static_cast<std::size_t>(std::max(ready, 0)))) {
      static_cast<Mailbox*>(event.data.ptr)->wake_for_socket();
    }
    const bool are_busy = now >= socket_event_at_ && now - watched_for < socket_event_at_;
    next_look_ = are_busy ? now : now + between_looks;
  }

  // No later frame may come to tell of an address's last drops. Asking takes a system call for each
  // address, so a thread that is already behind does it seldom.
  void count_overflow(std::chrono::nanoseconds now) noexcept {
    constexpr std::chrono::nanoseconds between_counts = 100ms;
    if (now >= counted_at_ && now - between_counts < counted_at_) {
      return;
    }
    if (std::ranges::count_if(rings_, [](Ring& ring) { return ring.queue->has_run_out(); }) == 0) {
      return;
    }
    counted_at_ = now;
    const std::uint64_t in_all = drops_of_rings();
    for (auto& [destination, mailbox] : mailboxes_) {
      mailbox.counted_drops = drops_of(mailbox, in_all);
      mailbox.frames_when_counted = mailbox.frames;
      mailbox.doorbell.ring();
    }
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
  std::uint64_t socket_events_ = 0;
  std::int64_t steady_to_utc_ = 0;
  std::chrono::nanoseconds socket_event_at_{};
  std::chrono::nanoseconds counted_at_{};
  std::string name_;
  unsigned queues_;
  XdpFilter filter_;
  Descriptor sockets_;
  std::vector<epoll_event> events_;  // With room for every socket.
  std::vector<int> descriptors_;
};

namespace {

/// Gives the frames of its rings and the datagrams of its socket in the order that they came.
class XdpLine final : public DatagramReceiver {
 public:
  XdpLine(std::shared_ptr<XdpInterface> interface, Mailbox& mailbox,
          std::unique_ptr<DatagramReceiver> socket, std::size_t buffer_size) noexcept
      : interface_(std::move(interface)),
        mailbox_(&mailbox),
        socket_(std::move(socket), mailbox.notices),
        buffer_size_(buffer_size) {}

  Batch receive(std::int64_t now) override {
    for (; lent_ > 0; --lent_) {
      const HeldFrame& frame = *std::exchange(first_lent_, first_lent_->next);
      frame.queue->give_back(frame.number);
    }
    if (!mailbox_->doorbell.is_watched()) [[unlikely]] {
      interface_->poll(std::chrono::nanoseconds(now));
    }
    if (mailbox_->socket_has_input) [[unlikely]] {
      return merge_with_socket(now);
    }
    first_lent_ = mailbox_->first;
    for (; mailbox_->first != nullptr && lent_ < batch_.size();
         mailbox_->first = mailbox_->first->next) {
      batch_[lent_++] = mailbox_->first->datagram;
    }
    return {std::span(batch_).first(lent_), mailbox_->first == nullptr};
  }

  [[nodiscard]] Address address() const noexcept override { return mailbox_->address; }
  [[nodiscard]] std::uint64_t drops_seen() const noexcept override {
    return mailbox_->skipped + mailbox_->damaged_before_last + socket_.receiver().drops_seen();
  }
  [[nodiscard]] std::uint64_t drops_known() const noexcept override {
    return mailbox_->overflowed() + mailbox_->damaged +
           std::max(socket_.drops(), socket_.receiver().drops_seen());
  }
  [[nodiscard]] std::uint64_t drops_lately() const noexcept override { return drops_known(); }
  [[nodiscard]] std::uint64_t drops_in_all() const noexcept override {
    return interface_->drops_of(*mailbox_) + mailbox_->damaged + socket_.receiver().drops_in_all();
  }
  [[nodiscard]] std::uint64_t damaged() const noexcept override { return mailbox_->damaged; }
  [[nodiscard]] std::size_t buffer_size() const noexcept override { return buffer_size_; }
  [[nodiscard]] Doorbell& doorbell() noexcept override { return mailbox_->doorbell; }
  [[nodiscard]] std::string_view mode() const noexcept override { return interface_->mode(); }

 private:
  [[gnu::noinline]] Batch merge_with_socket(std::int64_t now) {
    if (!socket_.has_waiting()) {
      socket_.read(now, interface_->steady_to_utc());
      if (socket_.has_waiting()) {
        // Older frames may have come since the rings were emptied.
        interface_->poll(std::chrono::nanoseconds(now));
      }
    }
    first_lent_ = mailbox_->first;
    std::size_t count = 0;
    for (; count < batch_.size(); ++count) {
      if (const HeldFrame* const frame = mailbox_->first;
          frame != nullptr && frame->datagram.time < socket_.next_time()) {
        batch_[count] = frame->datagram;
        mailbox_->first = frame->next;
        ++lent_;
      } else if (socket_.has_waiting()) {
        batch_[count] = socket_.take();
      } else {
        break;
      }
    }
    mailbox_->socket_has_input = !socket_.is_drained();
    return {std::span(batch_).first(count), socket_.is_drained() && mailbox_->first == nullptr};
  }

  std::shared_ptr<XdpInterface> interface_;
  Mailbox* mailbox_;
  SideSocket socket_;
  std::size_t buffer_size_;
  HeldFrame* first_lent_ = nullptr;
  std::size_t lent_ = 0;
  std::array<ReceivedDatagram, 32> batch_{};
};

/// Two sets of receivers may be read on two threads, so they cannot share an interface. The kernel
/// would refuse the second as it does another program.
std::shared_ptr<XdpInterface> claim_interface(unsigned index) {
  static std::mutex mutex;
  static std::map<unsigned, std::weak_ptr<XdpInterface>> claimed;
  std::array<char, IF_NAMESIZE> name{};
  if (::if_indextoname(index, name.data()) == nullptr) {
    throw xdp_error(fmt::format("interface {}", index), "find its name");
  }
  const std::scoped_lock lock(mutex);
  if (!claimed[index].expired()) {
    throw FeedError(fmt::format(
        "receiver=xdp on {}: another source in this process already has the interface's rings, "
        "which only one merge can read. Give all its channels to one source or one merge, or "
        "leave receiver= out.",
        name.data()));
  }
  auto interface = std::make_shared<XdpInterface>(name.data(), index);
  claimed[index] = interface;
  return interface;
}

bool may_lock_any_amount() noexcept {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[0].effective & (1U << unsigned{CAP_IPC_LOCK})) != 0;
}

void require_room_for_rings(const std::string& interface, std::size_t buffer_size) {
  const std::size_t needed =
      XdpQueue::frame_size * XdpQueue::frames_for(buffer_size) * queues_of(interface);
  if (rlimit limit{}; !may_lock_any_amount() && ::getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
                      limit.rlim_cur < needed) {
    errno = ENOBUFS;
    throw xdp_error(interface, fmt::format("lock {} KiB under a limit of {} KiB", needed >> 10U,
                                           limit.rlim_cur >> 10U));
  }
}

void require_no_program(const std::string& interface) {
  bpf_xdp_query_opts found{};
  found.sz = sizeof(found);
  if (::bpf_xdp_query(static_cast<int>(::if_nametoindex(interface.c_str())), 0, &found) == 0 &&
      found.attach_mode != XDP_ATTACHED_NONE) {
    errno = EBUSY;
    throw xdp_error(interface, "attach its filter");
  }
}

}  // namespace

std::unique_ptr<DatagramReceiver> XdpReceivers::open(const UdpEndpoint& endpoint,
                                                     std::size_t buffer_size) {
  const unsigned index = UdpSocket(endpoint).interface_index();
  std::shared_ptr<XdpInterface> interface = interfaces_[index].lock();
  if (!interface) {
    interfaces_[index] = interface = claim_interface(index);
  }
  std::unique_ptr<DatagramReceiver> socket = open_udp_receiver(endpoint, buffer_size);
  UdpEndpoint bound = endpoint;
  bound.address = socket->address();
  Mailbox& mailbox = interface->add(bound, buffer_size, socket->doorbell().descriptor());
  return std::make_unique<XdpLine>(std::move(interface), mailbox, std::move(socket), buffer_size);
}

void XdpReceivers::require_usable(const std::string& interface, std::size_t buffer_size) {
  static_cast<void>(XdpFilter(interface));
  if (!Descriptor(::socket(AF_XDP, SOCK_RAW | SOCK_CLOEXEC, 0)).is_open()) {
    throw xdp_error(interface, "make its socket");
  }
  require_room_for_rings(interface, buffer_size);
  require_no_program(interface);
}

}  // namespace tapeline::feeds
