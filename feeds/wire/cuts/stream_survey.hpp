#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "feeds/wire/cuts/stream_plan.hpp"
#include "feeds/wire/streams/stream_decoder.hpp"

namespace tapeline::feeds {

/// The first reading of one stream. It decodes it as a merge would, and so learns exactly which
/// messages give the selected trades. Its calls are a StreamListener's.
class StreamSurvey {
 public:
  /// The first five are a StreamDecoder's, whose schema must select everything. All that is passed
  /// by reference must outlive it.
  StreamSurvey(const Transport& transport, const Address& address, FeedInput& input,
               const TradeSchema& schema, std::uint32_t stream, Postponed& postponed,
               const Selection<std::int64_t>& selection);

  void on_session_start(const Frame::Session& name);
  void on_session_end();
  /// Throws UsageError for a feed that cannot be cut.
  void on_messages(const Delivery& delivery, std::int64_t now);
  void on_gap();
  void on_loss(const Status& loss) noexcept;
  void prefetch(std::span<const std::string_view> messages) const noexcept {
    decoder_.prefetch(messages);
  }

  [[nodiscard]] StreamPlan finish();

 private:
  /// Goes through what the decoder has taken since the last call. `latest` are the last messages.
  void review(std::span<const std::string_view> latest = {});
  void follow_protocol();
  void learn_symbol(std::string_view message, Ordinal ordinal);
  void want(Cutter::Key key, Ordinal from);
  /// Returns whether it is selected.
  bool judge(const Trade& trade, std::string_view message);
  [[nodiscard]] std::optional<std::int64_t> time_reached();
  void extend_window(Ordinal last) noexcept;

  const Selection<std::int64_t>* selection_;
  const NameTable* names_;
  TradeQueue trades_;
  StreamDecoder decoder_;
  std::unique_ptr<Cutter> cutter_;
  StreamPlan plan_;

  Ordinal position_ = 0;
  Ordinal last_message_ = 0;
  Ordinal last_selected_ = 0;
  std::map<Ordinal, std::string> held_;  // While the decoder has yet to take them.

  std::optional<std::int64_t> sent_;
  std::int64_t progress_ = TradeOutlet::no_progress;
  std::optional<std::int64_t> reached_;  // No later event is before this.
  Ordinal last_timed_ = 0;               // The end of the packet that showed it.
  std::optional<std::int64_t> gap_seen_at_;
};

}  // namespace tapeline::feeds
