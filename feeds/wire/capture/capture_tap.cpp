#include "feeds/wire/capture/capture_tap.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

namespace tapeline::feeds {

CaptureTap::CaptureTap(FeedInput& input, ByteWindow& bytes, Workers* workers)
    : input_(&input),
      descriptor_(bytes.stream().descriptor()),
      bytes_(&bytes),
      own_{input.name, input.number},
      reader_(std::make_unique<DatagramReader>(own_, bytes)),
      tasks_(workers) {}

std::unique_ptr<PacketBatch> CaptureTap::next(std::unique_ptr<PacketBatch> empty,
                                              std::size_t size) {
  tasks_.wait();
  std::unique_ptr<PacketBatch> batch = std::exchange(ahead_, nullptr);
  if (!batch) {
    // Of thousands of rotated files, all but one need only show when they begin.
    fill(*empty, batches_ == 0 ? 0 : size);
    batch = std::exchange(empty, nullptr);
  }
  input_->findings.add(batch->findings);
  if (batches_++ > 0 && descriptor_ < 0 && batch->flow == Flow::data && !batch->failure) {
    ahead_ = empty ? std::move(empty) : std::make_unique<PacketBatch>();
    tasks_.run([this, size] { fill(*ahead_, size); });
  }
  return batch;
}

void CaptureTap::close() {
  summary_ = summary();
  reader_.reset();
  bytes_->free_blocks();
}

CaptureSummary CaptureTap::summary() {
  tasks_.wait();
  CaptureSummary summary = summary_;
  if (reader_) {
    summary.format = reader_->capture().description();
  }
  return summary;
}

void CaptureTap::fill(PacketBatch& batch, std::size_t size) noexcept {
  constexpr std::size_t most_packets =
      std::numeric_limits<std::uint16_t>::max() - DatagramReader::most_taken;
  bytes_->read_by(std::min(size / 4, BlockPool::default_block_size));
  batch.size = 0;
  try {
    while (batch.size <= size && batch.packets.size() < most_packets &&
           (batch.flow = reader_->peek()) == Flow::data) {
      if (!add_plain(batch)) {
        add(reader_->take(), batch);
      }
      batch.size = batch.packets.back().offset + 1 - batch.packets.front().offset;
    }
  } catch (...) {
    batch.failure = std::current_exception();
  }
  batch.findings = std::exchange(own_.findings, {});
}

bool CaptureTap::add_plain(PacketBatch& batch) {
  std::int64_t earliest = std::numeric_limits<std::int64_t>::max();
  std::int64_t latest = std::numeric_limits<std::int64_t>::min();
  const std::size_t count =
      reader_->take_plain([&](const CapturedPacket& packet, const PlainUdp& udp) {
        earliest = std::min(earliest, packet.time);
        latest = std::max(latest, packet.time);
        const std::uint16_t place = place_of(Address::ipv4(udp.host, udp.port), batch);
        batch.packets.emplace_back(packet.time, packet.offset, udp.payload.data(),
                                   static_cast<std::uint32_t>(udp.payload.size()), place,
                                   PacketBatch::Kind::udp, provenance_of(udp.source));
      });
  if (count > 0) {
    summary_.packets += count;
    summary_.of_feeds += count;
    cover(earliest, latest);
    keep_payload(batch);
  }
  return count > 0;
}

void CaptureTap::cover(std::int64_t earliest, std::int64_t latest) noexcept {
  summary_.first_time = std::min(summary_.first_time.value_or(earliest), earliest);
  summary_.last_time = std::max(summary_.last_time.value_or(latest), latest);
}

void CaptureTap::add(const DissectedPacket& packet, PacketBatch& batch) {
  ++summary_.packets;
  if (packet.timed) [[likely]] {
    cover(packet.time, packet.time);
  }
  const Datagram& datagram = packet.datagram;
  PacketBatch::Packet& added = batch.packets.emplace_back();
  added.time = packet.time;
  added.offset = packet.offset;
  added.timed = packet.timed;
  if (datagram.kind != Datagram::Kind::udp) [[unlikely]] {
    add_unusual(packet, batch);
    return;
  }
  ++summary_.of_feeds;
  added.kind = PacketBatch::Kind::udp;
  added.provenance = provenance_of(datagram.source);
  added.data = datagram.payload.data();
  added.size = static_cast<std::uint32_t>(datagram.payload.size());
  added.destination = place_of(datagram.destination, batch);
  keep_payload(batch);
}

void CaptureTap::add_unusual(const DissectedPacket& packet, PacketBatch& batch) {
  const Datagram& datagram = packet.datagram;
  skipped_.add(packet);
  if (datagram.kind == Datagram::Kind::malformed) {
    ++summary_.of_feeds;
    PacketBatch::Packet& added = batch.packets.back();
    added.kind = PacketBatch::Kind::damaged;
    added.data = datagram.fault.data();
    added.size = static_cast<std::uint32_t>(datagram.fault.size());
    added.destination = place_of(datagram.destination, batch);
  } else if (datagram.kind != Datagram::Kind::fragment) {
    ++summary_.not_udp;
    if (datagram.kind == Datagram::Kind::unknown_link) {
      own_.findings.loss(
          fmt::format("packets of link type {} cannot be read, and may hold trades. Capture on "
                      "Ethernet, or pass <<allow-loss>>.",
                      packet.interface->link_type));
    }
  }
}

[[gnu::always_inline]] inline void CaptureTap::keep_payload(PacketBatch& batch) {
  PacketBatch::Packet& added = batch.packets.back();
  if (!bytes_->holds(added.bytes())) [[unlikely]] {
    added.data = batch.copies.emplace_back(added.bytes()).data();
  } else if (batch.blocks.empty() || batch.blocks.back() != bytes_->lend(0)) [[unlikely]] {
    batch.blocks.push_back(bytes_->lend());
  }
}

[[gnu::always_inline]] inline std::uint16_t CaptureTap::place_of(Address destination,
                                                                 PacketBatch& batch) {
  const std::uint64_t mixed = (destination.low << 16U) ^ destination.port;
  std::uint16_t& place = places_[(mixed * 0x9e37'79b9'7f4a'7c15U) >> 54U];
  if (place >= batch.destinations.size() || batch.destinations[place] != destination) [[unlikely]] {
    place = static_cast<std::uint16_t>(batch.destinations.size());
    batch.destinations.push_back(destination);
  }
  return place;
}

}  // namespace tapeline::feeds
