#pragma once

// To be merged, a packet travels as a Row, and so shares the rows' sorter and merger. Its key is
// its time, its line is its offset, and its group is the number of its interface.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tapeline/core/operator.hpp>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/input/input_reader.hpp"
#include "feeds/io/input/row.hpp"
#include "feeds/io/input/selection.hpp"
#include "feeds/wire/capture/capture_reader.hpp"

namespace tapeline::feeds {

/// The interfaces of all the inputs of one run. Numbers depend on thread timing, so they never
/// reach an output.
///
/// Threads: any. It takes a lock.
class InterfaceTable {
 public:
  InterfaceTable();
  InterfaceTable(const InterfaceTable&) = delete;
  InterfaceTable& operator=(const InterfaceTable&) = delete;
  ~InterfaceTable();

  struct Entry {
    Interface interface;
    std::string input;  ///< Its name.
  };
  [[nodiscard]] std::uint32_t add(Entry entry);
  [[nodiscard]] Entry at(std::uint32_t number) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Reads a capture as rows. Packets outside the selection's times, or not to the input's `stream`
/// or `line_b`, are filtered. All four must outlive the reader, and the bytes' pool its rows.
[[nodiscard]] std::unique_ptr<InputReader<Row>> open_packets(
    FeedInput& input, ByteWindow& bytes, InterfaceTable& interfaces,
    const Selection<std::int64_t>& selection);

/// The bytes that were captured.
[[nodiscard]] inline std::string_view frame_of(const Row& packet) noexcept {
  return packet.text().substr(sizeof(std::uint32_t));
}

struct CaptureOutput {
  enum class Format : std::uint8_t { pcap, pcapng };

  std::string name;
  Format format = Format::pcap;
  ByteSink* bytes = nullptr;
};

/// Writes packets with nanosecond times. It may block, and calls finish() on its outputs, which
/// must outlive it. Nothing is written before the first packet or the end. Its counters are
/// `rows_written`, and at the end `digest`, which is the same for either format.
/// The digest is an eighth of its work, so it can be left out, and is then 0.
[[nodiscard]] std::unique_ptr<Sink<Row>> make_capture_sink(std::vector<CaptureOutput> outputs,
                                                           const InterfaceTable& interfaces,
                                                           bool with_digest = true);

}  // namespace tapeline::feeds
