#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include <tapeline/feeds/diagnostic.hpp>

#include "feeds/io/files/file_series.hpp"
#include "feeds/io/files/outage.hpp"
#include "feeds/wire/capture/datagram_writer.hpp"
#include "feeds/wire/live/udp_feed.hpp"

namespace tapeline::feeds {

/// Writes the datagrams of a run's udp:// inputs to a capture, on a thread of its own.
///
/// Each feed copies them into its own ring, and never waits. While the file cannot be written they
/// stay there, and it is tried every second. What finds a ring full is counted, and is a loss.
class PacketRecorder {
 public:
  /// All that it points to must outlive the recorder.
  struct Setup {
    Outage::Setup outage;
    /// It may give a FileSeries. The flag is as for open_output().
    std::function<std::unique_ptr<ByteSink>(const std::atomic<bool>& is_ending)> open;
    bool is_pcapng = false;
    std::size_t buffer = 0;    ///< The bytes of each feed's ring.
    bool fails_alone = false;  ///< Or else it is the run's only output, and is not tried again.
    std::atomic<bool>* stop = nullptr;  ///< The last of a run's outputs to give up raises it.
  };

  /// It opens nothing. It must last for as long as the feeds are polled.
  explicit PacketRecorder(Setup setup);
  PacketRecorder(const PacketRecorder&) = delete;
  PacketRecorder& operator=(const PacketRecorder&) = delete;
  ~PacketRecorder();

  /// Has the feed that is opened with these options leave its packets here. Before start().
  void record(UdpFeedOptions& feed);
  /// Opens the file, the first time. Throws FeedError if that fails and it is the only output.
  void start();
  /// After the feeds have ended: writes the rest, and returns the loss, if there was one. Throws
  /// FeedError if it was the last output and has failed.
  [[nodiscard]] std::optional<Diagnostic> finish();

 private:
  class Feed;
  using Clock = std::chrono::steady_clock;

  void run(const std::stop_token& stop);
  void attempt(void (PacketRecorder::*action)(), bool is_last_chance);
  void open();
  void write_rings();
  void add_first_of(Feed& feed);
  void rotate_if_due();
  void close();
  void tell_of_drops();
  [[nodiscard]] std::uint64_t dropped() const noexcept;

  Setup setup_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  DatagramWriter batch_;
  std::atomic<bool> is_ending_{false};
  std::unique_ptr<ByteSink> file_;
  FileSeries* series_ = nullptr;  // The same, if it rotates.
  Outage outage_;
  std::exception_ptr fatal_;
  std::uint64_t drops_told_ = 0;
  Clock::time_point quiet_until_{};
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace tapeline::feeds
