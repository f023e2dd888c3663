#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <tapeline/feeds/stream_report.hpp>
#include <tapeline/feeds/workers.hpp>

#include "feeds/wire/capture/datagram_reader.hpp"
#include "feeds/wire/capture/packet_batch.hpp"
#include "feeds/wire/capture/skipped_packets.hpp"

namespace tapeline::feeds {

/// Reads one capture in batches, and counts what it holds. A file's next batch is read on another
/// CPU while its last is being used.
class CaptureTap {
 public:
  /// All must outlive it and its batches. `workers` may be null.
  CaptureTap(FeedInput& input, ByteWindow& bytes, Workers* workers);

  /// The next batch, of about `size` bytes, whose findings have gone to the input. `empty` is one
  /// to fill, now or later. None may be asked for after one that ends or fails.
  [[nodiscard]] std::unique_ptr<PacketBatch> next(std::unique_ptr<PacketBatch> empty,
                                                  std::size_t size);
  /// After the end, once all its batches have been cleared: frees what reading took.
  void close();

  [[nodiscard]] FeedInput& input() const noexcept { return *input_; }
  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }
  /// Of all that it has read. Every datagram counts as `of_feeds`.
  [[nodiscard]] CaptureSummary summary();
  /// After summary(): as SkippedPackets'.
  [[nodiscard]] std::string explanation() const { return skipped_.explanation(summary_.packets); }

 private:
  void fill(PacketBatch& batch, std::size_t size) noexcept;
  [[nodiscard]] bool add_plain(PacketBatch& batch);
  void cover(std::int64_t earliest, std::int64_t latest) noexcept;
  void add(const DissectedPacket& packet, PacketBatch& batch);
  void add_unusual(const DissectedPacket& packet, PacketBatch& batch);
  void keep_payload(PacketBatch& batch);
  [[nodiscard]] std::uint16_t place_of(Address destination, PacketBatch& batch);

  FeedInput* input_;
  int descriptor_;
  std::size_t batches_ = 0;

  // These belong to whichever thread is reading.
  alignas(64) ByteWindow* bytes_;
  FeedInput own_;  // Its findings are those of the batch that is being filled.
  std::unique_ptr<DatagramReader> reader_;
  std::array<std::uint16_t, 1024>
      places_{};  // In a batch's destinations, by a hash of the address.
  CaptureSummary summary_;
  SkippedPackets skipped_;
  std::unique_ptr<PacketBatch> ahead_;

  Tasks tasks_;  // Last, so that it ends first.
};

}  // namespace tapeline::feeds
