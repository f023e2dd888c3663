#include "feeds/wire/capture/packet_rows.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/capture/datagrams.hpp"
#include "feeds/wire/capture/packet_encoding.hpp"

namespace tapeline::feeds {
namespace {

bool may_be_for(const Datagram& datagram, Address wanted) noexcept {
  // A fragment of a tunnel could be part of anything.
  if (datagram.kind == Datagram::Kind::fragment && datagram.destination == Address{}) {
    return true;
  }
  // A fragment can come before the one that names its port, and the datagram would be lost with it.
  if (datagram.kind != Datagram::Kind::udp && datagram.destination.port == 0) {
    wanted.port = 0;
  }
  return datagram.destination == wanted;
}

class PacketRows final : public InputReader<Row> {
 public:
  PacketRows(FeedInput& input, ByteWindow& window, InterfaceTable& interfaces,
             const Selection<std::int64_t>& selection)
      : input_(&input),
        window_(&window),
        interfaces_(&interfaces),
        selection_(&selection),
        capture_(open_capture(input, window)) {}

  Read read(std::span<Row> rows) override {
    const std::span packets = std::span(packets_).first(std::min(rows.size(), packets_.size()));
    const bool filters = selection_->from || selection_->to || input_->options.stream;
    for (;;) {
      const Read got = capture_->read(packets);
      if (got.flow == Flow::end) {
        note_what_is_left_out();
      }
      if (got.flow != Flow::data) {
        return got;
      }
      const std::size_t count = filters ? make_rows<true>(packets.first(got.size), rows.data())
                                        : make_rows<false>(packets.first(got.size), rows.data());
      tally_.taken += count;
      tally_.filtered += got.size - count;
      if (count > 0) {
        return {count, Flow::data};
      }
    }
  }

  [[nodiscard]] int descriptor() const noexcept override { return window_->stream().descriptor(); }
  [[nodiscard]] Tally tally() const noexcept override { return tally_; }

 private:
  template <bool filters>
  std::size_t make_rows(std::span<const CapturedPacket> packets, Row* rows) {
    // These are locals because a store through a char* would make the compiler reload members.
    char* const unread = window_->data();
    Block* const block = window_->lend(0);
    const std::int64_t clock_offset = input_->options.clock_offset;
    const std::uint32_t input = input_->number;

    std::size_t count = 0;
    for (const CapturedPacket& packet : packets) {
      std::int64_t key = 0;
      if (__builtin_add_overflow(packet.time, clock_offset, &key)) [[unlikely]] {
        throw offset_too_large(packet);
      }
      if (filters && !(is_for_stream(packet) && selection_->keeps_key(key))) {
        continue;
      }
      if (packet.interface != last_interface_) [[unlikely]] {
        turn_to(packet.interface);
      }
      // The frame lies before what is unread, and after a header that is no longer needed.
      char* const text = unread - (unread - packet.bytes.data()) - wire_length_size;
      rows[count++] = {.key = key,
                       .bytes = text,
                       .size = static_cast<std::uint32_t>(wire_length_size + packet.bytes.size()),
                       .block = block,
                       .line = packet.offset,
                       .input = input,
                       .group = last_group_};
      wire::put_little(text, packet.wire_size);
    }
    // Shares are taken last, so that an error above leaves none to give back.
    static_cast<void>(window_->lend(count));
    return count;
  }

  bool is_for_stream(const CapturedPacket& packet) {
    const FeedOptions& options = input_->options;
    if (!options.stream) {
      return true;
    }
    const Datagram datagram = finder_.find(packet);
    if (datagram.kind == Datagram::Kind::unknown_link) [[unlikely]] {
      unknown_link_ = packet.interface->link_type;
    }
    return may_be_for(datagram, *options.stream) ||
           (options.line_b && may_be_for(datagram, *options.line_b));
  }

  void turn_to(const Interface* interface) {
    auto known = groups_.find(interface);
    if (known == groups_.end()) {
      known = groups_.emplace(interface, interfaces_->add({*interface, input_->name})).first;
    }
    last_interface_ = interface;
    last_group_ = known->second;
  }

  void note_what_is_left_out() {
    if (const std::string extras = capture_->passed_over(); !extras.empty()) {
      input_->findings.note(fmt::format(
          "its {} are not carried over to the output. Keep the input if you need them.", extras));
    }
    if (unknown_link_) {
      input_->findings.note(
          fmt::format("the addresses in its packets of {} cannot be read, so those were filtered "
                      "out. Name no stream to keep them.",
                      link_type_name(*unknown_link_)));
    }
  }

  [[nodiscard, gnu::cold]] FeedError offset_too_large(const CapturedPacket& packet) const {
    return FeedError{input_->name, at_byte(packet.offset),
                     "clock_offset= takes this packet outside the years 1677 to 2262. Lower it."};
  }

  FeedInput* input_;
  ByteWindow* window_;
  InterfaceTable* interfaces_;
  const Selection<std::int64_t>* selection_;
  std::unique_ptr<CaptureReader> capture_;
  DatagramFinder finder_;
  std::optional<std::uint16_t> unknown_link_;
  std::map<const Interface*, std::uint32_t> groups_;
  const Interface* last_interface_ = nullptr;
  std::uint32_t last_group_ = 0;
  Tally tally_;
  std::array<CapturedPacket, 128> packets_;
};

}  // namespace

std::unique_ptr<InputReader<Row>> open_packets(FeedInput& input, ByteWindow& bytes,
                                               InterfaceTable& interfaces,
                                               const Selection<std::int64_t>& selection) {
  return std::make_unique<PacketRows>(input, bytes, interfaces, selection);
}

}  // namespace tapeline::feeds
