#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tapeline/feeds/stream_report.hpp>

#include "feeds/io/bytes/byte_window.hpp"
#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/input_reader.hpp"
#include "feeds/io/input/trade_schema.hpp"
#include "feeds/io/sorter/sorter.hpp"

namespace tapeline::feeds {

class StreamWatcher;
class Workers;

/// One capture, of which nothing has been consumed.
struct Capture {
  FeedInput* input = nullptr;
  ByteWindow* bytes = nullptr;
};

/// Streams as one receiver met them, a packet at a time.
class DecodedFeed {
 public:
  /// What one packet of a stream gave.
  struct Decoded {
    std::size_t stream = 0;
    std::int64_t now = 0;  ///< On the captures' clock. It never goes back.
    std::span<const Trade> trades{};
    std::int64_t progress = 0;              ///< TradeOutlet::progress(), after them.
    std::chrono::nanoseconds clock_lead{};  ///< As a Mark's.
  };
  using Observer = std::function<void(const Decoded&)>;

  DecodedFeed() = default;
  DecodedFeed(const DecodedFeed&) = delete;
  DecodedFeed& operator=(const DecodedFeed&) = delete;
  virtual ~DecodedFeed() = default;

  /// Takes a few packets, and shows what they give to `observer`.
  virtual Flow step(const Observer& observer) = 0;
  /// As an InputReader's.
  [[nodiscard]] virtual int descriptor() const noexcept = 0;
  [[nodiscard]] virtual Tally tally() const noexcept = 0;
};

/// The trades of captures that are read together, in the order in which they could be decoded.
/// Lines and files that carry one stream are joined, so nothing comes twice.
class CaptureFeed final : public InputReader<Trade>, public DecodedFeed {
 public:
  /// How long a line that lags is waited for: up to 16 s, or for `gap_wait` as it would be live.
  enum class Waits : std::uint8_t { as_files, as_live };

  struct Options {
    std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10);
    Waits waits = Waits::as_files;
    /// If set, they read ahead, and decode the streams side by side. The outcome is the same.
    Workers* workers = nullptr;
  };

  /// The captures, the schema and the workers must outlive it.
  CaptureFeed(std::span<const Capture> captures, const TradeSchema& schema, const Options& options);
  ~CaptureFeed() override;

  /// Before the first step. `watcher_of` must give a stream the same one each time, and is first
  /// asked about the streams in their order. The watchers must outlive the feed.
  void watch(std::function<StreamWatcher*(std::size_t stream)> watcher_of);

  Read read(std::span<Trade> trades) override;
  /// In place of read().
  Flow step(const Observer& observer) override;

  [[nodiscard]] int descriptor() const noexcept override;
  [[nodiscard]] Tally tally() const noexcept override;
  /// Whether the first stream's trades go before the second's at equal times.
  [[nodiscard]] bool ranks_before(std::size_t first, std::size_t second) const noexcept;
  [[nodiscard]] std::size_t stream_count() const noexcept;

  /// After the end. Streams are numbered as they began.
  [[nodiscard]] std::vector<StreamSummary> streams() const;
  [[nodiscard]] CaptureSummary summary(std::size_t capture) const;
  /// After the end: throws FeedError if there were packets, and no feed among them.
  void require_a_feed() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Puts the trades that `sorter` takes from `feed` in the order of their streams where their keys
/// are equal. So the tape does not depend on which line was quicker.
[[nodiscard]] std::unique_ptr<Sorter<Trade>> with_ties_by_stream(
    std::unique_ptr<Sorter<Trade>> sorter, const CaptureFeed& feed, const TradeSchema& schema);

}  // namespace tapeline::feeds
