// A pcap record has no marker and no checksum. The only evidence that its length is right is that
// another record begins where it ends, so each is judged together with what follows it.

#include <optional>

#include "feeds/wire/capture/section.hpp"
#include "feeds/wire/capture/tick_scale.hpp"

namespace tapeline::feeds {
namespace {

// These two only choose how much evidence a record needs. A capture may exceed either.
constexpr std::uint32_t usual_wire_limit = 1U << 20U;
constexpr std::uint32_t usual_step_seconds = 24 * 60 * 60;

constexpr std::uint32_t has_fcs_length = 0x0400'0000;

struct Record {
  [[nodiscard]] bool is_near(std::uint32_t other_seconds) const noexcept {
    return seconds - other_seconds + usual_step_seconds <= 2 * usual_step_seconds;
  }
  /// As in the unwritten end of a file whose writer crashed.
  [[nodiscard]] bool is_blank() const noexcept {
    return (seconds | fraction | captured | wire) == 0;
  }

  std::uint32_t seconds = 0;
  std::uint32_t fraction = 0;
  std::uint32_t captured = 0;
  std::uint32_t wire = 0;
};

/// How the records of one file are written.
struct Dialect {
  [[nodiscard]] Record record_at(const char* at) const noexcept {
    return {wire::load<std::uint32_t>(at, order), wire::load<std::uint32_t>(at + 4, order),
            wire::load<std::uint32_t>(at + 8, order), wire::load<std::uint32_t>(at + 12, order)};
  }
  [[nodiscard]] bool is_plausible(const Record& record) const noexcept {
    return record.captured > 0 && record.captured <= largest_packet &&
           record.captured <= record.wire && record.wire <= usual_wire_limit &&
           record.fraction < ticks_per_second;
  }
  /// Its length is stated twice, so damage to either would show.
  [[nodiscard]] bool is_confirmed(const Record& record) const noexcept {
    return record.captured > 0 && record.captured <= largest_packet &&
           (record.captured == record.wire ||
            (record.captured == interface->snap_length && record.captured < record.wire));
  }
  /// Either its writer kept only the start of the packet, or damage lowered its length.
  [[nodiscard]] bool is_short(const Record& record) const noexcept {
    return record.captured < record.wire && record.wire <= largest_packet && !is_confirmed(record);
  }
  [[nodiscard]] bool follows(const Record& next, const Record& record) const noexcept {
    return is_plausible(next) && next.is_near(record.seconds);
  }
  [[nodiscard]] CapturedPacket packet(const Record& record, const char* at,
                                      std::uint64_t offset) const noexcept {
    return {.time = std::int64_t{record.seconds} * nanoseconds_per_second +
                    std::int64_t{record.fraction} * nanoseconds_per_tick,
            .wire_size = record.wire,
            .bytes = {at + header_size, record.captured},
            .interface = interface,
            .offset = offset};
  }

  std::endian order;
  std::size_t header_size;
  std::uint32_t ticks_per_second;
  std::uint32_t nanoseconds_per_tick;
  const Interface* interface;
};

class PcapSection final : public Section {
 public:
  PcapSection(Dialect dialect, Inventory& inventory) noexcept
      : dialect_(dialect), inventory_(&inventory) {}

  Scan scan(const Unread& unread, std::span<CapturedPacket> packets) override {
    if (unread.bytes.size() < dialect_.header_size) {
      return {};
    }
    Scan scan = read_ordinary(unread, packets);
    if (scan.packets == 0) {
      scan = read_doubtful(unread, packets.front());
    }
    if (scan.packets > 0) {
      inventory_->last_time = packets[scan.packets - 1].time;
      last_seconds_ = static_cast<std::uint32_t>(inventory_->last_time / nanoseconds_per_second);
    }
    return scan;
  }

  [[nodiscard]] std::string_view record_word() const noexcept override { return "packet"; }

 private:
  /// Plausible records that are each followed by another of about the same time.
  [[nodiscard]] Scan read_ordinary(const Unread& unread,
                                   std::span<CapturedPacket> packets) const noexcept {
    const Dialect dialect = dialect_;  // A copy can stay in registers across the stores.
    const char* const bytes = unread.bytes.data();
    const std::size_t last_start = unread.bytes.size() - dialect.header_size;
    const std::uint64_t offset = unread.offset;
    Record record = dialect.record_at(bytes);
    if (!dialect.is_plausible(record)) {
      return {};
    }
    std::size_t start = 0;
    std::size_t count = 0;
    while (count < packets.size()) {
      const std::size_t end = start + dialect.header_size + record.captured;
      if (end > last_start) {
        break;
      }
      const Record next = dialect.record_at(bytes + end);
      if (!dialect.follows(next, record)) [[unlikely]] {
        break;
      }
      if (dialect.is_short(record)) [[unlikely]] {
        const std::size_t wire_end = start + dialect.header_size + record.wire;
        if (wire_end > last_start || dialect.follows(dialect.record_at(bytes + wire_end), record)) {
          break;
        }
      }
      packets[count++] = dialect.packet(record, bytes + start, offset + start);
      record = next;
      start = end;
    }
    return {.kind = Scan::Kind::read, .size = start, .packets = count};
  }

  Scan read_doubtful(const Unread& unread, CapturedPacket& packet) {
    const Record record = dialect_.record_at(&unread.bytes.front());
    if (record.captured > largest_packet) {
      return Scan::damage("a packet record declares more than 262144 bytes");
    }
    const std::size_t size = dialect_.header_size + record.captured;
    const Likeness sound =
        unread.bytes.size() < size ? Likeness::needs_more : is_sound(record, unread, size);
    if (sound == Likeness::needs_more) {
      return {};
    }
    if (sound == Likeness::no) {
      return Scan::damage(record.is_blank() ? "there are zeros where a packet record is due"
                                            : "a packet record does not end where it says");
    }
    if (record.fraction >= dialect_.ticks_per_second) {
      inventory_->report(OddTime::overfull, unread.offset);
    }
    packet = dialect_.packet(record, &unread.bytes.front(), unread.offset);
    return {.kind = Scan::Kind::read, .size = size, .packets = 1};
  }

  /// For the first record, all `size` bytes of which are there.
  [[nodiscard]] Likeness is_sound(const Record& record, const Unread& unread,
                                  std::size_t size) const noexcept {
    const Unread after = unread.after(size);
    const std::optional<Record> next = first_record(after);
    const bool confirmed = dialect_.is_confirmed(record);
    // A header that is read a byte early still has two equal lengths, but not the right time.
    if (confirmed && next && dialect_.is_confirmed(*next) && next->is_near(record.seconds)) {
      return Likeness::yes;
    }
    if (const Likeness shrank = has_shrunk(record, unread); shrank != Likeness::no) {
      return shrank == Likeness::yes ? Likeness::no : shrank;
    }
    const Likeness followed = is_boundary(after);
    if (followed == Likeness::needs_more) {
      return confirmed && unread.rest == Unread::Rest::paused ? Likeness::yes : followed;
    }
    if (followed == Likeness::yes && record.captured <= record.wire) {
      return Likeness::yes;
    }
    // Records inside this one mean that it lost its end, or that its length grew.
    const Likeness overlaps = find_foothold(unread.after(1), size - 1).likeness;
    if (overlaps != Likeness::no) {
      return overlaps == Likeness::yes ? Likeness::no : overlaps;
    }
    const bool sound = followed == Likeness::yes || confirmed || could_precede(record, next);
    return sound ? Likeness::yes : Likeness::no;
  }

  [[nodiscard]] Likeness is_boundary(const Unread& unread) const noexcept {
    return unread.bytes.empty() && unread.is_all() ? Likeness::yes : is_foothold(unread);
  }

  /// Whether the first record ends where its length on the wire says, and so not where it should.
  [[nodiscard]] Likeness has_shrunk(const Record& record, const Unread& unread) const noexcept {
    if (!dialect_.is_short(record)) {
      return Likeness::no;
    }
    const std::size_t wire_end = dialect_.header_size + record.wire;
    if (unread.bytes.size() < wire_end) {
      return unread.too_few();
    }
    // In a sound file that can be so by chance, and then whole records fill the difference.
    std::size_t end = dialect_.header_size + record.captured;
    while (end + dialect_.header_size <= wire_end) {
      const Record next = dialect_.record_at(&unread.bytes[end]);
      if (!dialect_.is_plausible(next) && !next.is_near(record.seconds)) {
        break;
      }
      end += dialect_.header_size + next.captured;
    }
    return end == wire_end ? Likeness::no : is_boundary(unread.after(wire_end));
  }

  /// Enough for a file whose writer gets a field wrong in every record.
  [[nodiscard]] bool could_precede(const Record& record,
                                   const std::optional<Record>& next) const noexcept {
    if (record.is_blank()) {
      return false;
    }
    if (!next) {
      return dialect_.is_plausible(record) || is_recent(record);
    }
    return dialect_.is_confirmed(*next) ||
           (dialect_.is_plausible(record) && dialect_.is_plausible(*next)) ||
           (next->is_near(record.seconds) && next->captured <= largest_packet && !next->is_blank());
  }

  [[nodiscard]] Likeness begins_records(const Unread& unread) const noexcept override {
    std::optional<Record> record = first_record(unread);
    if (!record || !dialect_.is_plausible(*record)) {
      return record ? Likeness::no : unread.too_few();
    }
    const bool confirmed = dialect_.is_confirmed(*record);
    const bool likely = confirmed && is_recent(*record);
    Unread rest = unread;
    for (int links = 0; links < (likely ? 1 : 3); ++links) {
      const std::size_t size = dialect_.header_size + record->captured;
      if (rest.bytes.size() < size + dialect_.header_size) {
        // The end of the input may stand in for the links that are missing.
        const bool enough = links > 0 || (confirmed && rest.bytes.size() == size) ||
                            (likely && rest.bytes.size() > size);
        return enough && rest.is_all() ? Likeness::yes : rest.too_few();
      }
      rest = rest.after(size);
      if (const Likeness capture = rest.begins_capture(); capture != Likeness::no) {
        return capture;
      }
      const Record next = dialect_.record_at(&rest.bytes.front());
      if (!dialect_.follows(next, *record)) {
        return Likeness::no;
      }
      record = next;
    }
    return Likeness::yes;
  }

  [[nodiscard]] std::optional<Record> first_record(const Unread& unread) const noexcept {
    if (unread.bytes.size() < dialect_.header_size) {
      return std::nullopt;
    }
    return dialect_.record_at(&unread.bytes.front());
  }
  [[nodiscard]] bool is_recent(const Record& record) const noexcept {
    return last_seconds_ && record.is_near(*last_seconds_);
  }

  Dialect dialect_;
  Inventory* inventory_;
  std::optional<std::uint32_t> last_seconds_;
};

}  // namespace

std::unique_ptr<Section> open_pcap_section(const FileHeader& header, Inventory& inventory) {
  const bool nanoseconds = header.magic == pcap::nanosecond_magic;
  const auto link_field = header.fields.at<std::uint32_t>(20);
  if ((link_field & has_fcs_length) != 0) {
    inventory.pass_over(Extra::fcs_length);
  }
  const Interface* const interface = inventory.add_interface(
      0,
      {.link_type = static_cast<std::uint16_t>(link_field),
       .snap_length = header.fields.at<std::uint32_t>(16)},
      TickScale(nanoseconds ? TickScale::nanoseconds : TickScale::microseconds).unit());
  const std::uint32_t nanoseconds_per_tick = nanoseconds ? 1 : 1000;
  return std::make_unique<PcapSection>(
      Dialect{.order = header.fields.order,
              .header_size = header.magic == pcap::kuznetzov_magic
                                 ? pcap::kuznetzov_record_header_size
                                 : pcap::record_header_size,
              .ticks_per_second = nanoseconds_per_second / nanoseconds_per_tick,
              .nanoseconds_per_tick = nanoseconds_per_tick,
              .interface = interface},
      inventory);
}

}  // namespace tapeline::feeds
