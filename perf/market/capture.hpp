#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "perf/market/output.hpp"

namespace tapeline::market {

/// Where one line of a channel is sent.
struct Group {
  std::array<std::uint8_t, 4> address{};
  std::uint16_t port = 0;
};

/// A nanosecond pcap of several lines, which it interleaves by the time of capture.
class Capture {
 public:
  explicit Capture(OutputFile& file);

  /// Returns the line's number.
  [[nodiscard]] std::size_t add_line(const Group& group);
  /// The datagram is `header` and then `body`. A line's times must rise.
  void add(std::size_t line, std::int64_t time, std::string_view header, std::string_view body);
  /// No packet added later may be earlier than `horizon`.
  void write_before(std::int64_t horizon);

 private:
  struct Record {
    std::int64_t time;
    std::size_t size;
  };
  struct Line {
    Group group;
    std::deque<Record> waiting{};
    std::string bytes{};
    std::size_t written = 0;  ///< Of `bytes`.
  };

  [[nodiscard]] Line* earliest_before(std::int64_t horizon);

  OutputFile* file_;
  std::vector<Line> lines_;
};

}  // namespace tapeline::market
