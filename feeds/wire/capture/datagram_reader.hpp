#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "feeds/wire/capture/capture_reader.hpp"
#include "feeds/wire/capture/checksum_judge.hpp"
#include "feeds/wire/capture/datagrams.hpp"
#include "feeds/wire/capture/plain_udp.hpp"

namespace tapeline::feeds {

/// A packet of a capture, and what it holds.
struct DissectedPacket {
  std::int64_t time = 0;  ///< These are as in a CapturedPacket.
  bool timed = true;
  const Interface* interface = nullptr;
  std::uint64_t offset = 0;
  Datagram datagram{};
};

/// The packets of one capture in its own order, with those that a checksum shows to be damaged made
/// malformed. To judge a failure it reads ahead, but it never waits for a pipe to do so.
class DatagramReader {
 public:
  static constexpr std::size_t most_taken = 64;  ///< By one call.
  static constexpr std::size_t most_bytes_ahead = std::size_t{4} << 20U;

  /// Both must outlive it.
  DatagramReader(FeedInput& input, ByteWindow& bytes);

  /// Whether there is a next packet. At the end, its notes go to the input's findings.
  [[nodiscard]] Flow peek() { return ahead_.empty() && unread_.empty() ? refill() : Flow::data; }
  /// After peek() has found one. It is valid until the next call of either.
  [[nodiscard]] const DissectedPacket& take();

  /// The same, and quicker, for the next few while they are plain and timed. It returns how many it
  /// gave to `take(packet, udp)`, whose bytes all lie in the window's block.
  template <class Take>
  std::size_t take_plain(Take take) {
    const std::span<const CapturedPacket> packets =
        unread_.first(ahead_.empty() ? unread_.size() : 0);
    std::size_t count = 0;
    for (PlainUdp udp; count < packets.size() && packets[count].timed && udp.read(packets[count]);
         ++count) {
      if (udp.has_checksum) {
        std::optional<ChecksumJudge::Suspect> none;
        judge_.witness(udp.datagram(), none);
      }
      take(packets[count], udp);
    }
    finder_.pass_over(count);
    unread_ = unread_.subspan(count);
    return count;
  }

  [[nodiscard]] const CaptureReader& capture() const noexcept { return *capture_; }

 private:
  /// A packet that outlives the capture's buffer has its payload in `copy`.
  struct Entry {
    DissectedPacket packet{};
    std::optional<ChecksumJudge::Suspect> suspect{};
    std::string copy{};
  };

  [[nodiscard]] Flow refill();
  [[nodiscard]] Flow read_batch();
  void dissect_next(Entry& entry);
  void read_ahead_for(const ChecksumJudge::Suspect& suspect);

  FeedInput* input_;
  std::unique_ptr<CaptureReader> capture_;
  std::array<CapturedPacket, most_taken> batch_{};
  std::span<const CapturedPacket> unread_;
  DatagramFinder finder_;
  ChecksumJudge judge_;
  Entry taken_;
  std::deque<Entry> ahead_;  // Between `taken_` and `unread_`.
  std::size_t bytes_ahead_ = 0;
};

}  // namespace tapeline::feeds
