#include "feeds/wire/xdp/xdp_filter.hpp"

#include <cerrno>
#include <cstddef>
#include <system_error>
#include <utility>
#include <vector>

#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/format.h>
#include <linux/if_ether.h>
#include <linux/if_link.h>

namespace tapeline::feeds {
namespace {

/// Both are in the network's byte order.
struct AddressKey {
  explicit AddressKey(const Address& address) noexcept
      : host(htonl(static_cast<std::uint32_t>(address.low))), port(htons(address.port)) {}

  std::uint32_t host;
  std::uint32_t port;
};

struct AddressEntry {
  std::uint64_t frames = 0;
  std::uint64_t source = 0;  ///< 0 for any.
};

// NOLINTNEXTLINE(performance-enum-size): registers are passed as numbers
enum Register : unsigned { r0, r1, r2, r3, r4, r5, context, saved, entry, stamp_time, stack };

/// Writes BPF instructions. The program is short enough not to be worth a second compiler.
class Assembler {
 public:
  /// The jumps that are waiting to learn their target.
  using Label = std::vector<std::size_t>;

  void set(Register to, int value) { add(BPF_ALU64 | BPF_MOV | BPF_K, to, r0, 0, value); }
  void set(Register to, Register from) { add(BPF_ALU64 | BPF_MOV | BPF_X, to, from); }
  void set(Register to, Register from, int plus) {
    set(to, from);
    // NOLINTNEXTLINE(misc-redundant-expression): two of the opcode's fields are 0
    add(BPF_ALU64 | BPF_ADD | BPF_K, to, r0, 0, plus);
  }
  void set(Register to, const Descriptor& map) {
    // NOLINTNEXTLINE(misc-redundant-expression): two of the opcode's fields are 0
    add(BPF_LD | BPF_DW | BPF_IMM, to, static_cast<Register>(BPF_PSEUDO_MAP_FD), 0, map.get());
    add(0);
  }
  void load(unsigned size, Register to, Register base, int offset) {
    add(BPF_LDX | BPF_MEM | size, to, base, offset);
  }
  void store(unsigned size, Register base, int offset, Register from) {
    add(BPF_STX | BPF_MEM | size, base, from, offset);
  }
  void fetch_add(Register base, Register amount) {
    add(BPF_STX | BPF_ATOMIC | BPF_DW, base, amount, 0, BPF_ADD | BPF_FETCH);
  }
  void call(bpf_func_id helper) { add(BPF_JMP | BPF_CALL, r0, r0, 0, helper); }
  void jump_if(Register left, unsigned test, int right, Label& label) {
    label.push_back(code_.size());
    add(BPF_JMP | test | BPF_K, left, r0, 0, right);
  }
  void jump_if(Register left, unsigned test, Register right, Label& label) {
    label.push_back(code_.size());
    add(BPF_JMP | test | BPF_X, left, right);
  }
  void place(const Label& label) {
    for (const std::size_t jump : label) {
      code_[jump].off = static_cast<std::int16_t>(code_.size() - jump - 1);
    }
  }
  void exit_with(xdp_action action) {
    set(r0, static_cast<int>(action));
    add(BPF_JMP | BPF_EXIT);
  }

  [[nodiscard]] const std::vector<bpf_insn>& code() const noexcept { return code_; }

 private:
  void add(unsigned operation, Register to = r0, Register from = r0, int offset = 0,
           int value = 0) {
    bpf_insn& instruction = code_.emplace_back();
    instruction.code = static_cast<std::uint8_t>(operation);
    instruction.dst_reg = to & 0xfU;
    instruction.src_reg = from & 0xfU;
    instruction.off = static_cast<std::int16_t>(offset);
    instruction.imm = value;
  }

  std::vector<bpf_insn> code_;
};

/// Leaves the frame in r2, if it is a whole UDP datagram in IPv4 with no options, and fits a ring.
void require_plain_udp(Assembler& code, Assembler::Label& otherwise) {
  code.load(BPF_W, r2, context, offsetof(xdp_md, data));
  code.load(BPF_W, r3, context, offsetof(xdp_md, data_end));
  code.set(r4, r2, 42);
  code.jump_if(r4, BPF_JGT, r3, otherwise);
  code.set(r4, r2, XdpFilter::longest_frame);
  code.jump_if(r4, BPF_JLT, r3, otherwise);
  code.load(BPF_H, r5, r2, 12);
  code.jump_if(r5, BPF_JNE, htons(ETH_P_IP), otherwise);
  code.load(BPF_B, r5, r2, 14);
  code.jump_if(r5, BPF_JNE, 0x45, otherwise);
  code.load(BPF_B, r5, r2, 23);
  code.jump_if(r5, BPF_JNE, static_cast<int>(IPPROTO_UDP), otherwise);
  code.load(BPF_H, r5, r2, 20);
  code.jump_if(r5, BPF_JSET, htons(0x3fff), otherwise);
}

/// Leaves the frame's AddressEntry in `entry`, if it has one and comes from that one's source.
void require_address(Assembler& code, const Descriptor& addresses, Assembler::Label& otherwise) {
  code.load(BPF_W, saved, r2, 26);
  code.load(BPF_W, r5, r2, 30);
  code.store(BPF_W, stack, -8, r5);
  code.load(BPF_H, r5, r2, 36);
  code.store(BPF_W, stack, -4, r5);
  code.set(r1, addresses);
  code.set(r2, stack, -8);
  code.call(BPF_FUNC_map_lookup_elem);
  code.jump_if(r0, BPF_JEQ, 0, otherwise);
  code.set(entry, r0);
  Assembler::Label any_source;
  code.load(BPF_DW, r5, entry, offsetof(AddressEntry, source));
  code.jump_if(r5, BPF_JEQ, 0, any_source);
  code.jump_if(r5, BPF_JNE, saved, otherwise);
  code.place(any_source);
}

/// The stamp goes into the frame's headroom, which every driver has. Not all have metadata.
void count_and_stamp(Assembler& code, Assembler::Label& otherwise) {
  constexpr int size = sizeof(XdpFilter::Stamp);
  code.call(BPF_FUNC_ktime_get_ns);
  code.set(stamp_time, r0);
  code.set(r1, context);
  code.set(r2, -size);
  code.call(BPF_FUNC_xdp_adjust_head);
  code.jump_if(r0, BPF_JNE, 0, otherwise);
  code.set(saved, 1);
  code.fetch_add(entry, saved);
  code.load(BPF_W, r2, context, offsetof(xdp_md, data));
  code.load(BPF_W, r3, context, offsetof(xdp_md, data_end));
  code.set(r4, r2, size);
  code.jump_if(r4, BPF_JGT, r3, otherwise);  // It never is, but the verifier must see that.
  code.store(BPF_DW, r2, offsetof(XdpFilter::Stamp, time), stamp_time);
  code.store(BPF_DW, r2, offsetof(XdpFilter::Stamp, number), saved);
}

Assembler filter_program(const Descriptor& addresses, const Descriptor& sockets) {
  Assembler code;
  Assembler::Label to_the_kernel;
  code.set(context, r1);
  require_plain_udp(code, to_the_kernel);
  require_address(code, addresses, to_the_kernel);
  code.set(r1, sockets);
  code.load(BPF_W, r2, context, offsetof(xdp_md, rx_queue_index));
  code.set(r3, static_cast<int>(XDP_PASS));
  code.call(BPF_FUNC_redirect_map);
  code.jump_if(r0, BPF_JNE, static_cast<int>(XDP_REDIRECT), to_the_kernel);
  count_and_stamp(code, to_the_kernel);
  code.exit_with(XDP_REDIRECT);
  code.place(to_the_kernel);
  code.exit_with(XDP_PASS);
  return code;
}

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
  addresses_ = checked(::bpf_map_create(BPF_MAP_TYPE_HASH, "addresses", sizeof(AddressKey),
                                        sizeof(AddressEntry), most_addresses, nullptr));
  sockets_ = checked(::bpf_map_create(BPF_MAP_TYPE_XSKMAP, "sockets", sizeof(unsigned), sizeof(int),
                                      most_queues, nullptr));
  const Assembler program = filter_program(addresses_, sockets_);
  program_ = checked(::bpf_prog_load(BPF_PROG_TYPE_XDP, "tapeline", "", program.code().data(),
                                     program.code().size(), nullptr));
}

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
  if (::bpf_map_update_elem(sockets_.get(), &queue, &xdp_socket, BPF_ANY) != 0) {
    throw xdp_error(interface_, fmt::format("steer queue {}", queue));
  }
}

void XdpFilter::add_address(const UdpEndpoint& endpoint) {
  const AddressKey key(endpoint.address);
  const AddressEntry wanted{.source = endpoint.source ? AddressKey(*endpoint.source).host : 0};
  if (::bpf_map_update_elem(addresses_.get(), &key, &wanted, BPF_NOEXIST) != 0) {
    throw FeedError(fmt::format(
        "udp://{}: receiver=xdp reads each address of {} once, and up to {} of them. Leave this "
        "one out.",
        endpoint.address.text(), interface_, most_addresses));
  }
}

std::uint64_t XdpFilter::frames_of(const Address& address) const noexcept {
  const AddressKey key(address);
  AddressEntry found;
  ::bpf_map_lookup_elem(addresses_.get(), &key, &found);
  return found.frames;
}

}  // namespace tapeline::feeds
