#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include <tapeline/core/feed_channel.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

/// A processor stamps a cancel or a correction itself, some time after the venue has.
inline constexpr std::chrono::nanoseconds amendment_reach = std::chrono::minutes(1);

/// What a record does, as far as a direct and a consolidated feed agree on it.
enum class Role : std::uint8_t {
  sale,
  cancel,
  restatement,  ///< The new trade of a correction.
};

/// Tells each trade's role. A correction is a cancel and then a trade, from one message.
class Roles {
 public:
  /// For each trade, in order.
  [[nodiscard]] Role of(const Trade& trade, FeedKind kind) noexcept {
    if (trade.kind() == TradeKind::cancel) [[unlikely]] {
      cancel_ = trade;
      return Role::cancel;
    }
    return is_restatement(trade, kind) ? Role::restatement : Role::sale;
  }

  [[nodiscard]] bool is_restatement(const Trade& trade, FeedKind kind) const noexcept {
    return trade.kind() == TradeKind::correction || shares_message_with_cancel(trade, kind);
  }

  /// When a restatement was sent. A venue may give it the earlier time of its execution.
  [[nodiscard]] std::int64_t time_sent(const Trade& restatement) const noexcept {
    return cancel_ && restatement.kind() != TradeKind::correction ? cancel_->ts_event
                                                                  : restatement.ts_event;
  }

 private:
  [[nodiscard]] bool shares_message_with_cancel(const Trade& trade, FeedKind kind) const noexcept {
    return cancel_ && trade.knows(TradeField::seq) && trade.seq == cancel_->seq &&
           (trade.ts_event == cancel_->ts_event ||
            (kind == FeedKind::direct && trade.ts_event < cancel_->ts_event &&
             trade.instrument == cancel_->instrument));
  }

  std::optional<Trade> cancel_;
};

}  // namespace tapeline::feeds
