#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tapeline/feeds/subscriber.hpp>

#include "feeds/outputs/tape/recorded_day.hpp"

namespace tapeline::feeds {

/// The files that a publisher records, read up to where its ring takes over. A recording has what
/// was published, in its order, so the ring is joined just after the last record that was read.
class RecordedPast {
 public:
  /// The input and the schema must outlive it. Throws FeedError if there is no such file.
  RecordedPast(std::string pattern, FeedInput& input, const TradeSchema& schema);

  /// Flow::wait if it has read all that has been recorded so far.
  [[nodiscard]] Read read(std::span<Trade> records);
  struct Junction {
    Subscriber tape;
    std::vector<Status> passed{};  ///< The ring's statuses from before that record.
    bool has_hole = false;         ///< The recording never reached the ring.
  };
  /// After that: the tape at the record that comes next. Empty if nobody publishes it, or the
  /// recording may yet reach its ring.
  [[nodiscard]] std::optional<Junction> join(std::string_view name, std::int64_t now);

 private:
  void open(const std::string& path);
  [[nodiscard]] std::optional<Junction> seek(Subscriber tape, std::string_view name) const;
  [[nodiscard]] bool is_last_read(const Trade& record, const Subscriber& tape) const noexcept;

  std::string pattern_;
  FeedInput* input_;
  const TradeSchema* schema_;
  std::string path_;
  std::optional<std::string> next_path_;  // Once there is one, the file that is read is complete.
  std::optional<RecordedTape> file_;
  std::optional<Trade> last_;
  std::optional<std::int64_t> behind_since_;
};

}  // namespace tapeline::feeds
