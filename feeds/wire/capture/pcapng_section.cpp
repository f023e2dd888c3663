#include <algorithm>
#include <utility>
#include <vector>

#include "feeds/wire/capture/pcapng_options.hpp"
#include "feeds/wire/capture/section.hpp"
#include "feeds/wire/capture/tick_scale.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::string_view no_such_interface =
    "a packet names an interface that has no readable description";
constexpr std::string_view overlong_packet = "a packet is longer than its block or 262144 bytes";

struct Source {
  const Interface* interface = nullptr;  ///< None if its description was damaged.
  TickScale scale{};
};

constexpr bool holds_packet(std::uint32_t type) noexcept {
  return type == pcapng::enhanced_packet || type == pcapng::simple_packet ||
         type == pcapng::obsolete_packet;
}

class PcapngSection final : public Section {
 public:
  PcapngSection(std::endian order, Inventory& inventory) noexcept
      : order_(order), inventory_(&inventory) {}

  Scan scan(const Unread& unread, std::span<CapturedPacket> packets) override {
    std::string_view bytes = unread.bytes;
    std::size_t used = 0;
    std::size_t count = 0;
    Scan stop;
    for (; count < packets.size(); ++count) {
      stop = measure(bytes);
      if (stop.kind != Scan::Kind::read || !holds_packet(type_of(bytes))) [[unlikely]] {
        break;
      }
      if (!begins_packet(bytes.substr(stop.size))) [[unlikely]] {
        stop = check_for_join(unread.after(used), stop);
        if (stop.kind != Scan::Kind::read) {
          break;
        }
      }
      packets[count].offset = unread.offset + used;
      stop.cause = read_packet({bytes.substr(0, stop.size), order_}, packets[count]);
      if (!stop.cause.empty()) [[unlikely]] {
        stop.kind = Scan::Kind::unusable;
        break;
      }
      used += stop.size;
      bytes.remove_prefix(stop.size);
    }
    if (count > 0) {
      return {.kind = Scan::Kind::read, .size = used, .packets = count};
    }
    if (stop.kind == Scan::Kind::read) {
      return read_other({bytes.substr(0, stop.size), order_});
    }
    if (stop.kind == Scan::Kind::damaged || (unread.is_all() && bytes.size() >= 4)) {
      allow_for_lost(type_of(bytes));
    }
    return stop;
  }

  [[nodiscard]] std::string_view record_word() const noexcept override { return "block"; }

 private:
  [[nodiscard]] std::uint32_t type_of(std::string_view block) const noexcept {
    return wire::load<std::uint32_t>(&block.front(), order_);
  }

  /// The size of the first block, if it is whole.
  [[nodiscard, gnu::always_inline]] Scan measure(std::string_view bytes) const noexcept {
    if (bytes.size() < pcapng::smallest_block) {
      return {};
    }
    // Some writers leave the padding out of the lengths.
    const OrderedBytes fields{bytes, order_};
    const std::size_t size = pcapng::padded(fields.at<std::uint32_t>(4));
    if (size < pcapng::smallest_block || size > pcapng::largest_block) [[unlikely]] {
      return Scan::damage("a block declares less than 12 bytes or more than 16 MiB");
    }
    if (bytes.size() < size) {
      return {};
    }
    if (pcapng::padded(fields.at<std::uint32_t>(size - pcapng::trailer_size)) != size) {
      return Scan::damage("the two lengths of a block differ");
    }
    return {.kind = Scan::Kind::read, .size = size};
  }

  [[nodiscard]] bool begins_packet(std::string_view bytes) const noexcept {
    return bytes.size() >= sizeof(std::uint32_t) && holds_packet(type_of(bytes));
  }

  /// Where a file was cut and another joined to it, a length in the second can pass for the end of
  /// the cut block. Then a section begins inside that block, and no block follows it.
  [[nodiscard, gnu::noinline]] Scan check_for_join(const Unread& unread,
                                                   const Scan& block) const noexcept {
    const Unread after = unread.after(block.size);
    const Scan::Kind next = measure(after.bytes).kind;
    if (next == Scan::Kind::read || (after.bytes.empty() && after.is_all())) {
      return block;
    }
    constexpr std::string_view magic = "\x0a\x0d\x0d\x0a";
    const std::string_view bytes = unread.bytes.substr(0, block.size);
    for (std::size_t at = bytes.find(magic); at != std::string_view::npos;
         at = bytes.find(magic, at + 1)) {
      if (begins_another_capture(bytes.substr(at)) == Likeness::yes) {
        return next == Scan::Kind::incomplete && !after.is_all()
                   ? Scan{}
                   : Scan::damage("another capture begins inside a block");
      }
    }
    return block;
  }

  /// Returns why it cannot, or nothing.
  std::string_view read_packet(OrderedBytes block, CapturedPacket& packet) {
    const auto type = block.at<std::uint32_t>(0);
    if (type == pcapng::simple_packet) [[unlikely]] {
      return read_simple_packet(block, packet);
    }
    constexpr std::size_t overhead = pcapng::packet_header_size + pcapng::trailer_size;
    if (block.bytes.size() < overhead) [[unlikely]] {
      return overlong_packet;
    }
    const std::size_t number =
        type == pcapng::enhanced_packet ? block.at<std::uint32_t>(8) : block.at<std::uint16_t>(8);
    const std::size_t captured = block.at<std::uint32_t>(20);
    if (captured > block.bytes.size() - overhead || captured > largest_packet) [[unlikely]] {
      return overlong_packet;
    }
    if (!is_described(number)) [[unlikely]] {
      return no_such_interface;
    }
    if (overhead + pcapng::padded(captured) < block.bytes.size()) [[unlikely]] {
      pass_over_options(block, pcapng::packet_header_size + pcapng::padded(captured));
    }
    const Source& source = sources_[number];
    const TickScale::Time time = source.scale.time_of(
        std::uint64_t{block.at<std::uint32_t>(12)} << 32U | block.at<std::uint32_t>(16));
    if (!time.in_range || !time.exact) [[unlikely]] {
      inventory_->report(time.in_range ? OddTime::too_fine : OddTime::out_of_range, packet.offset);
    }
    packet.time = inventory_->last_time = time.in_range ? time.value : inventory_->last_time;
    packet.timed = time.in_range;
    packet.wire_size = block.at<std::uint32_t>(24);
    packet.bytes = {block.bytes.data() + pcapng::packet_header_size, captured};
    packet.interface = source.interface;
    return {};
  }

  std::string_view read_simple_packet(OrderedBytes block, CapturedPacket& packet) {
    constexpr std::size_t header_size = 12;
    if (!is_described(0)) {
      return no_such_interface;
    }
    packet.interface = sources_.front().interface;
    packet.wire_size = block.at<std::uint32_t>(8);
    const std::uint32_t snap_length = packet.interface->snap_length;
    const std::size_t captured =
        snap_length == 0 ? packet.wire_size : std::min(packet.wire_size, snap_length);
    if (header_size + captured + pcapng::trailer_size > block.bytes.size() ||
        captured > largest_packet) {
      return overlong_packet;
    }
    inventory_->report(OddTime::missing, packet.offset);
    packet.time = inventory_->last_time;
    packet.timed = false;
    packet.bytes = block.bytes.substr(header_size, captured);
    return {};
  }

  void pass_over_options(OrderedBytes block, std::size_t start) {
    pcapng::for_each_option(block, start, [this](std::uint16_t code, OrderedBytes /*value*/) {
      inventory_->pass_over(code == pcapng::comment ? Extra::comments : Extra::packet_options);
    });
  }

  Scan read_other(OrderedBytes block) {
    const auto type = block.at<std::uint32_t>(0);
    const std::size_t size = block.bytes.size();
    // A sound section header would have begun a new section, and not have come here.
    if (type == pcapng::section_header ||
        (type == pcapng::interface_description && !read_interface(block))) {
      allow_for_lost(type);
      return {.kind = Scan::Kind::unusable,
              .size = size,
              .cause = "the header of a section or an interface cannot be read"};
    }
    if (type == pcapng::interface_statistics) {
      inventory_->pass_over(Extra::statistics);
    } else if (type != pcapng::interface_description) {
      inventory_->pass_over(type == pcapng::name_resolution ? Extra::host_names
                                                            : Extra::other_blocks);
    }
    return {.kind = Scan::Kind::read, .size = size};
  }

  bool read_interface(OrderedBytes block) {
    constexpr std::size_t header_size = 16;
    if (block.bytes.size() < header_size + pcapng::trailer_size) {
      return false;
    }
    Interface interface{.link_type = block.at<std::uint16_t>(8),
                        .snap_length = block.at<std::uint32_t>(12)};
    std::uint8_t resolution = TickScale::microseconds;
    std::int64_t offset_seconds = 0;
    const auto read_option = [&](std::uint16_t code, OrderedBytes value) {
      if (code == pcapng::if_name) {
        interface.name = value.bytes.substr(0, value.bytes.find('\0'));
      } else if (code == pcapng::if_tsresol && !value.bytes.empty()) {
        resolution = value.at<std::uint8_t>(0);
      } else if (code == pcapng::if_tsoffset && value.bytes.size() == sizeof offset_seconds) {
        offset_seconds = value.at<std::int64_t>(0);
      } else if (code == pcapng::comment || code == pcapng::if_fcslen) {
        inventory_->pass_over(code == pcapng::comment ? Extra::comments : Extra::fcs_length);
      }
    };
    if (!pcapng::for_each_option(block, header_size, read_option)) {
      return false;  // Its resolution may be among what cannot be read.
    }
    const TickScale scale(resolution, offset_seconds);
    sources_.push_back(
        {inventory_->add_interface(sources_.size(), interface, scale.unit()), scale});
    return true;
  }

  /// Interfaces are numbered by position, so later packets must not be read by the wrong clock.
  void allow_for_lost(std::uint32_t type) {
    if (type == pcapng::section_header) {
      sources_.clear();
    } else if (type == pcapng::interface_description) {
      sources_.emplace_back();
    }
  }

  [[nodiscard]] bool is_described(std::size_t number) const noexcept {
    return number < sources_.size() && sources_[number].interface != nullptr;
  }

  [[nodiscard]] Likeness begins_records(const Unread& unread) const noexcept override {
    if (unread.bytes.size() < pcapng::smallest_block) {
      return unread.too_few();
    }
    const std::uint32_t type = type_of(unread.bytes);
    if (!holds_packet(type) && type != pcapng::interface_description) {
      return Likeness::no;
    }
    // Small numbers are common in packets, so the length must also be exact and leave room.
    const auto length = OrderedBytes{unread.bytes, order_}.at<std::uint32_t>(4);
    if (length % 4 != 0 || length < 20) {
      return Likeness::no;
    }
    const Scan block = measure(unread.bytes);
    if (block.kind == Scan::Kind::incomplete) {
      return unread.too_few();
    }
    return block.kind == Scan::Kind::read ? Likeness::yes : Likeness::no;
  }

  std::endian order_;
  Inventory* inventory_;
  std::vector<Source> sources_;
};

}  // namespace

std::unique_ptr<Section> open_pcapng_section(const FileHeader& header, Inventory& inventory) {
  pcapng::for_each_option(header.fields, pcapng::smallest_section_header - pcapng::trailer_size,
                          [&](std::uint16_t code, OrderedBytes /*value*/) {
                            if (code == pcapng::comment) {
                              inventory.pass_over(Extra::comments);
                            }
                          });
  return std::make_unique<PcapngSection>(header.fields.order, inventory);
}

}  // namespace tapeline::feeds
