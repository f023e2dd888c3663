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
  /// After that: the tape at the record that comes next. Empty if nobody publishes it, or the
  /// recording has yet to reach its ring. The statuses that were passed are added to `statuses`.
  [[nodiscard]] std::optional<Subscriber> join(std::string_view name,
                                               std::vector<Status>& statuses);
  /// Whether a publisher was there, the last time that it could not be joined.
  [[nodiscard]] bool is_behind() const noexcept { return is_behind_; }

 private:
  void open(const std::string& path);
  [[nodiscard]] bool is_last_read(const Trade& record, const Subscriber& tape) const noexcept;

  std::string pattern_;
  FeedInput* input_;
  const TradeSchema* schema_;
  std::string path_;
  std::optional<std::string> next_path_;  // Once there is one, the file that is read is complete.
  std::optional<RecordedTape> file_;
  std::optional<Trade> last_;
  bool is_behind_ = false;
};

}  // namespace tapeline::feeds
