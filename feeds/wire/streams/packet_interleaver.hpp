#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "feeds/wire/capture/capture_reader.hpp"
#include "feeds/wire/capture/datagram_reader.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::feeds {

/// The packets of several captures as one receiver would have met them: by capture time, with each
/// capture in its own order.
class PacketInterleaver {
 public:
  struct Next {
    Flow flow = Flow::data;
    std::size_t capture = 0;
    const DissectedPacket* packet = nullptr;  ///< Valid until the next call.
    std::int64_t now = 0;  ///< Its time with the input's clock_offset. It never goes back.
  };

  explicit PacketInterleaver(std::span<const Capture> captures);

  [[nodiscard]] Next next();
  /// Of the capture that is being waited for, or else of any pipe; -1 if all are files.
  [[nodiscard]] int descriptor() const noexcept;
  [[nodiscard]] const CaptureReader& reader(std::size_t capture) const noexcept {
    return cursors_[capture]->reader.capture();
  }

 private:
  struct Cursor {
    explicit Cursor(const Capture& source)
        : capture(source), reader(*source.input, *source.bytes) {}

    Capture capture;
    DatagramReader reader;

    [[nodiscard]] std::int64_t time() const noexcept;
  };
  using Turn = std::pair<std::int64_t, std::size_t>;

  [[nodiscard]] Flow line_up();
  [[nodiscard]] Flow move_on();
  void sift_down() noexcept;
  [[nodiscard]] std::int64_t steadied(std::int64_t time) noexcept;

  std::vector<std::unique_ptr<Cursor>> cursors_;
  std::vector<std::size_t> unplaced_;  // Those whose first packet has not come.
  std::vector<Turn> turns_;            // A min-heap.
  Cursor* taken_from_ = nullptr;       // That of the first turn, once its packet has been given.
  int any_pipe_ = -1;
  std::int64_t now_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t skew_ = 0;
};

}  // namespace tapeline::feeds
