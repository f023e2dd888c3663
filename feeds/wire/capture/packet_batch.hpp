#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/address.hpp>

#include "feeds/io/bytes/block_pool.hpp"
#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/input/findings.hpp"
#include "feeds/wire/capture/provenance.hpp"

namespace tapeline::feeds {

/// Consecutive packets of one capture, dissected, and the memory that they lie in.
struct PacketBatch {
  enum class Kind : std::uint8_t { udp, damaged, other };

  /// Half a cache line, since it is written on one CPU and read on another.
  struct Packet {
    /// The UDP payload, or for a damaged packet the clause that says why.
    [[nodiscard]] std::string_view bytes() const noexcept { return {data, size}; }

    std::int64_t time = 0;  ///< This, `offset` and `timed` are as in a CapturedPacket.
    std::uint64_t offset = 0;
    const char* data = nullptr;
    std::uint32_t size = 0;
    std::uint16_t destination = 0;  ///< Its place in `destinations`.
    Kind kind : 4 = Kind::other;
    Provenance provenance : 4 = Provenance::captured;
    bool timed = true;
  };

  PacketBatch() = default;
  PacketBatch(const PacketBatch&) = delete;
  PacketBatch& operator=(const PacketBatch&) = delete;
  ~PacketBatch() { clear(); }

  void clear() noexcept {
    for (Block* const block : blocks) {
      block->release();
    }
    blocks.clear();
    packets.clear();
    destinations.clear();
    copies.clear();
  }

  std::vector<Packet> packets;
  std::vector<Address> destinations;  ///< An address may stand in it more than once.
  std::vector<Block*> blocks;         ///< It has a share in each.
  std::deque<std::string> copies;     ///< Payloads that lay in no block.
  std::uint64_t size = 0;             ///< How much of the capture it covers.
  Findings findings;
  // What follows its packets.
  Flow flow = Flow::data;
  std::exception_ptr failure;
};

}  // namespace tapeline::feeds
