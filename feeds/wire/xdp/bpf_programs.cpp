#include "feeds/wire/xdp/bpf_programs.hpp"

#include <cstddef>

#include <linux/if_ether.h>

#include "feeds/wire/xdp/notices.hpp"
#include "feeds/wire/xdp/xdp_filter.hpp"

namespace tapeline::feeds::bpf {
namespace {

// Places on the stack.
constexpr int key_at = -8;
constexpr int value_at = -16;
constexpr int fragment_key_at = -32;
constexpr int fingerprint_at = -40;

/// The frame must be in r2, and its end in r3.
void require_bytes(Assembler& code, int size, Assembler::Label& otherwise) {
  code.set(r4, r2, size);
  code.jump_if(r4, BPF_JGT, r3, otherwise);
}

void load_frame(Assembler& code, int least_size, Assembler::Label& otherwise) {
  code.load(BPF_W, r2, context, offsetof(xdp_md, data));
  code.load(BPF_W, r3, context, offsetof(xdp_md, data_end));
  require_bytes(code, least_size, otherwise);
}

/// Leaves the frame in r2, if it is a whole UDP datagram in IPv4 with no options, and fits a ring.
void require_plain_udp(Assembler& code, Assembler::Label& otherwise) {
  load_frame(code, 42, otherwise);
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

/// Leaves the source in `saved`, and the destination in r5 and in the AddressKey on the stack.
void load_hosts(Assembler& code) {
  code.load(BPF_W, saved, r2, 26);
  code.load(BPF_W, r5, r2, 30);
  code.store(BPF_W, stack, key_at + int{offsetof(AddressKey, host)}, r5);
}

/// After load_hosts(), leaves the frame's AddressEntry in `entry`, if it has one and comes from
/// that one's source.
void require_address(Assembler& code, const Descriptor& addresses, Assembler::Label& otherwise) {
  code.load(BPF_H, r5, r2, 36);
  code.store(BPF_W, stack, key_at + int{offsetof(AddressKey, port)}, r5);
  code.call(BPF_FUNC_map_lookup_elem, addresses, key_at);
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
  load_frame(code, size, otherwise);  // It is never shorter, but the verifier must see that.
  code.store(BPF_DW, r2, offsetof(XdpFilter::Stamp, time), stamp_time);
  code.store(BPF_DW, r2, offsetof(XdpFilter::Stamp, number), saved);
}

/// Leaves r2 where an untagged frame would begin, if it holds UDP in IPv4. A tag may only give a
/// priority, since a VLAN's frames go to another interface.
void require_any_udp(Assembler& code, Assembler::Label& otherwise) {
  Assembler::Label untagged;
  load_frame(code, 34, otherwise);
  code.load(BPF_H, r5, r2, 12);
  code.jump_if(r5, BPF_JNE, htons(ETH_P_8021Q), untagged);
  code.load(BPF_H, r5, r2, 14);
  code.jump_if(r5, BPF_JSET, htons(0x0fff), otherwise);
  code.apply(BPF_ADD, r2, 4);
  require_bytes(code, 34, otherwise);
  code.load(BPF_H, r5, r2, 12);
  code.place(untagged);
  code.jump_if(r5, BPF_JNE, htons(ETH_P_IP), otherwise);
  code.load(BPF_B, r5, r2, 23);
  code.jump_if(r5, BPF_JNE, static_cast<int>(IPPROTO_UDP), otherwise);
}

/// Moves r2 on by the IP options. Without CAP_PERFMON, only a constant may be added to it.
void skip_options(Assembler& code) {
  Assembler::Label done;
  code.load(BPF_B, r5, r2, 14);
  for (int version_and_words = 0x45; version_and_words < 0x4f; ++version_and_words) {
    code.jump_if(r5, BPF_JLE, version_and_words, done);
    code.apply(BPF_ADD, r2, 4);
  }
  code.place(done);
}

/// After skip_options(), leaves the payload's Fingerprint in the upper half of a word on the stack.
void take_fingerprint(Assembler& code) {
  constexpr int size = Fingerprint::bytes;
  Assembler::Label is_short;
  Assembler::Label is_long;
  code.set(r1, 0);
  // The frame may be padded, so its UDP length decides.
  code.load(BPF_B, r5, r2, 38);
  code.jump_if(r5, BPF_JNE, 0, is_long);
  code.load(BPF_B, r5, r2, 39);
  code.jump_if(r5, BPF_JLT, 8 + size, is_short);
  code.place(is_long);
  require_bytes(code, 42 + size, is_short);
  for (int at = 42; at < 42 + size; at += 4) {
    code.apply(BPF_MUL, r1, int{Fingerprint::factor});
    code.load(BPF_W, r5, r2, at);
    code.apply(BPF_ADD, r1, r5);
  }
  code.apply(BPF_LSH, r1, 32);
  code.place(is_short);
  code.store(BPF_DW, stack, fingerprint_at, r1);
}

/// Only a datagram's first fragment has its port, and either end may come first. `entry` has a
/// ticket for the first fragment, or 0 for the last. Once both have come, it has the ticket.
void require_both_ends(Assembler& code, const Descriptor& fragments, Assembler::Label& otherwise) {
  Assembler::Label is_alone;
  Assembler::Label have_met;
  code.call(BPF_FUNC_map_lookup_elem, fragments, fragment_key_at);
  code.jump_if(r0, BPF_JEQ, 0, is_alone);
  code.load(BPF_DW, r5, r0, 0);
  code.jump_if(entry, BPF_JEQ, 0, have_met);
  code.jump_if(r5, BPF_JEQ, 0, have_met);
  code.place(is_alone);
  code.store(BPF_DW, stack, value_at, entry);
  code.set(r3, stack, value_at);
  code.set(r4, static_cast<int>(BPF_ANY));
  code.call(BPF_FUNC_map_update_elem, fragments, fragment_key_at);
  code.jump(otherwise);
  code.place(have_met);
  code.apply(BPF_OR, entry, r5);
  code.jump_if(entry, BPF_JEQ, 0, otherwise);
  code.call(BPF_FUNC_map_delete_elem, fragments, fragment_key_at);
}

/// Leaves a ticket in `entry`, if the frame ends a datagram that its line's socket will get.
void require_datagram_for_socket(Assembler& code, const Maps& maps, Assembler::Label& otherwise) {
  constexpr Register flags = stamp_time;
  const int more_fragments = htons(0x2000);
  Assembler::Label has_no_port;
  Assembler::Label is_an_end;
  Assembler::Label is_whole;
  require_any_udp(code, otherwise);
  load_hosts(code);
  code.store(BPF_W, stack, fragment_key_at + int{offsetof(FragmentKey, source)}, saved);
  code.store(BPF_W, stack, fragment_key_at + int{offsetof(FragmentKey, host)}, r5);
  code.load(BPF_H, r5, r2, 18);
  code.store(BPF_W, stack, fragment_key_at + int{offsetof(FragmentKey, id)}, r5);
  code.load(BPF_H, flags, r2, 20);
  code.jump_if(flags, BPF_JSET, htons(0x1fff), has_no_port);
  skip_options(code);
  require_bytes(code, 42, otherwise);
  take_fingerprint(code);
  require_address(code, maps.addresses, otherwise);
  code.load(BPF_DW, entry, entry, offsetof(AddressEntry, log));
  code.load(BPF_DW, r5, stack, fingerprint_at);
  code.apply(BPF_OR, entry, r5);
  code.jump_if(flags, BPF_JSET, more_fragments, is_an_end);
  code.jump(is_whole);
  code.place(has_no_port);
  code.jump_if(flags, BPF_JSET, more_fragments, otherwise);
  code.set(entry, 0);
  code.place(is_an_end);
  require_both_ends(code, maps.fragments, otherwise);
  code.place(is_whole);
}

/// Adds 1 to the count of the log whose index is the lower half of `index`. Leaves the log in r0,
/// and its count before that in r1.
void count_in_log(Assembler& code, const Descriptor& logs, Register index,
                  Assembler::Label& otherwise) {
  static_assert(offsetof(NoticeLog, count) == 0);
  code.store(BPF_W, stack, key_at, index);
  code.call(BPF_FUNC_map_lookup_elem, logs, key_at);
  code.jump_if(r0, BPF_JEQ, 0, otherwise);
  code.set(r1, 1);
  code.fetch_add(r0, r1);
}

void count_in_first_log(Assembler& code, const Descriptor& logs, Assembler::Label& otherwise) {
  code.set(r1, 0);
  count_in_log(code, logs, r1, otherwise);
}

/// The clock is read after the counts rise, so a reader that saw neither has promised no later
/// time.
void write_notice(Assembler& code, const Descriptor& logs, Assembler::Label& otherwise) {
  using Notice = NoticeLog::Notice;
  code.store(BPF_DW, stack, fingerprint_at, entry);
  count_in_log(code, logs, entry, otherwise);
  code.set(entry, r0);
  code.set(saved, r1);
  count_in_first_log(code, logs, otherwise);
  code.call(BPF_FUNC_ktime_get_ns);
  code.set(r1, saved);
  code.apply(BPF_AND, r1, int{NoticeLog::capacity - 1});
  code.apply(BPF_MUL, r1, int{sizeof(Notice)});
  code.apply(BPF_ADD, entry, r1);
  code.store(BPF_DW, entry, offsetof(NoticeLog, notices) + offsetof(Notice, time), r0);
  code.load(BPF_DW, r1, stack, fingerprint_at);
  code.apply(BPF_RSH, r1, 32);
  code.store(BPF_DW, entry, offsetof(NoticeLog, notices) + offsetof(Notice, fingerprint), r1);
  code.apply(BPF_ADD, saved, 1);
  code.exchange(entry, offsetof(NoticeLog, notices) + offsetof(Notice, number), saved);
}

}  // namespace

Assembler filter_program(const Maps& maps) {
  Assembler code;
  Assembler::Label not_for_a_ring;
  Assembler::Label to_the_kernel;
  code.set(context, r1);
  require_plain_udp(code, not_for_a_ring);
  load_hosts(code);
  require_address(code, maps.addresses, to_the_kernel);
  code.set(r1, maps.sockets);
  code.load(BPF_W, r2, context, offsetof(xdp_md, rx_queue_index));
  code.set(r3, static_cast<int>(XDP_PASS));
  code.call(BPF_FUNC_redirect_map);
  code.jump_if(r0, BPF_JNE, static_cast<int>(XDP_REDIRECT), not_for_a_ring);
  count_and_stamp(code, not_for_a_ring);
  code.exit_with(XDP_REDIRECT);
  code.place(not_for_a_ring);
  require_datagram_for_socket(code, maps, to_the_kernel);
  write_notice(code, maps.logs, to_the_kernel);
  code.place(to_the_kernel);
  code.exit_with(XDP_PASS);
  return code;
}

Assembler socket_program(const Maps& maps) {
  constexpr int keep_every_byte = -1;
  Assembler code;
  Assembler::Label done;
  count_in_first_log(code, maps.logs, done);
  code.place(done);
  code.exit_with(keep_every_byte);
  return code;
}

}  // namespace tapeline::feeds::bpf
