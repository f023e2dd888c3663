#include "feeds/wire/xdp/xdp_filter.hpp"

#include <cerrno>
#include <cstddef>
#include <system_error>
#include <utility>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/format.h>
#include <linux/if_link.h>
#include <sys/mman.h>
#include <sys/socket.h>

namespace tapeline::feeds {
namespace {

using bpf::AddressEntry;
using bpf::AddressKey;

constexpr unsigned most_fragmented_datagrams = 8192;
constexpr std::size_t logs_size = (XdpFilter::most_addresses + 1) * sizeof(NoticeLog);

std::string_view xdp_remedy_for(int error) {
  switch (error) {
    case EPERM:
    case EACCES:
      return "It needs CAP_NET_RAW, CAP_NET_ADMIN and CAP_BPF: run it as root, or grant them with "
             "setcap";
    case ENOBUFS:
    case ENOMEM:
      return "Its rings are locked memory: raise `ulimit -l`, grant CAP_IPC_LOCK, or lower "
             "socket_buffer=";
    case EMFILE:
    case ENFILE:
      return "Raise the limit on open files (ulimit -n)";
    case EBUSY:
    case EEXIST:
      return "Another run or program uses XDP on it, as `ip link` shows. End that, or give all the "
             "interface's channels to one merge";
    default:
      return "It needs Linux 5.12 or later with CONFIG_XDP_SOCKETS, and an Ethernet interface that "
             "is up";
  }
}

}  // namespace

FeedError xdp_error(const std::string& interface, std::string_view action) {
  const int cause = errno;
  return FeedError{fmt::format("receiver=xdp on {}: cannot {}: {}. {}, or leave receiver= out.",
                               interface, action, std::generic_category().message(cause),
                               xdp_remedy_for(cause))};
}

XdpFilter::XdpFilter(std::string interface) : interface_(std::move(interface)) {
  ::libbpf_set_print(nullptr);  // Its failures are told as ours.
  const auto checked = [this](int descriptor) {
    return descriptor >= 0 ? Descriptor(descriptor)
                           : throw xdp_error(interface_, "load its filter");
  };
  maps_.addresses = checked(::bpf_map_create(BPF_MAP_TYPE_HASH, "addresses", sizeof(AddressKey),
                                             sizeof(AddressEntry), most_addresses, nullptr));
  maps_.sockets = checked(::bpf_map_create(BPF_MAP_TYPE_XSKMAP, "sockets", sizeof(unsigned),
                                           sizeof(int), most_queues, nullptr));
  maps_.fragments =
      checked(::bpf_map_create(BPF_MAP_TYPE_LRU_HASH, "fragments", sizeof(bpf::FragmentKey),
                               sizeof(std::uint64_t), most_fragmented_datagrams, nullptr));
  bpf_map_create_opts shared{};
  shared.sz = sizeof(shared);
  shared.map_flags = BPF_F_MMAPABLE;
  maps_.logs = checked(::bpf_map_create(BPF_MAP_TYPE_ARRAY, "logs", sizeof(unsigned),
                                        sizeof(NoticeLog), most_addresses + 1, &shared));
  void* const logs = ::mmap(nullptr, logs_size, PROT_READ, MAP_SHARED, maps_.logs.get(), 0);
  if (logs == MAP_FAILED) {
    throw xdp_error(interface_, "share memory with its filter");
  }
  logs_.reset(static_cast<NoticeLog*>(logs));

  const auto load = [&checked](bpf_prog_type type, const bpf::Assembler& program) {
    return checked(::bpf_prog_load(type, "tapeline", "", program.code().data(),
                                   program.code().size(), nullptr));
  };
  program_ = load(BPF_PROG_TYPE_XDP, bpf::filter_program(maps_));
  socket_program_ = load(BPF_PROG_TYPE_SOCKET_FILTER, bpf::socket_program(maps_));
}

void XdpFilter::Unmap::operator()(NoticeLog* logs) const noexcept { ::munmap(logs, logs_size); }

void XdpFilter::attach(unsigned interface_index) {
  for (const unsigned mode : {XDP_FLAGS_DRV_MODE, XDP_FLAGS_SKB_MODE}) {
    bpf_link_create_opts options{};
    options.sz = sizeof(options);
    options.flags = mode;
    const int link =
        ::bpf_link_create(program_.get(), static_cast<int>(interface_index), BPF_XDP, &options);
    if (link >= 0) {
      link_ = Descriptor(link);
      is_in_driver_ = mode == XDP_FLAGS_DRV_MODE;
      return;
    }
  }
  throw xdp_error(interface_, "attach its filter");
}

void XdpFilter::add_queue(unsigned queue, int xdp_socket) {
  if (::bpf_map_update_elem(maps_.sockets.get(), &queue, &xdp_socket, BPF_ANY) != 0) {
    throw xdp_error(interface_, fmt::format("steer queue {}", queue));
  }
}

void XdpFilter::watch_socket(int socket) {
  if (const int program = socket_program_.get();
      ::setsockopt(socket, SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof(program)) != 0) {
    throw xdp_error(interface_, "watch its sockets");
  }
}

const NoticeLog& XdpFilter::add_address(const UdpEndpoint& endpoint) {
  const AddressKey key(endpoint.address);
  const AddressEntry wanted{.source = endpoint.source ? AddressKey(*endpoint.source).host : 0,
                            .log = addresses_ + 1};
  if (::bpf_map_update_elem(maps_.addresses.get(), &key, &wanted, BPF_NOEXIST) != 0) {
    throw FeedError(fmt::format(
        "udp://{}: receiver=xdp reads each address of {} once, and up to {} of them. Leave this "
        "one out.",
        endpoint.address.text(), interface_, most_addresses));
  }
  return logs_.get()[++addresses_];
}

std::uint64_t XdpFilter::frames_of(const Address& address) const noexcept {
  const AddressKey key(address);
  AddressEntry found;
  ::bpf_map_lookup_elem(maps_.addresses.get(), &key, &found);
  return found.frames;
}

}  // namespace tapeline::feeds
