#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tapeline/feeds/protocol.hpp>

#include "feeds/venues/sip/layout.hpp"
#include "feeds/venues/sip/names.hpp"

namespace tapeline::feeds::sip {

/// One message of a processor, and its two times. A time that cannot be right is negative.
struct Report {
  const FeedMessage* source = nullptr;
  std::string_view bytes;
  std::int64_t processor_time = 0;
  std::int64_t participant_time = 0;  ///< 0 if none was given.
};

/// Turns either feed's messages into trades, halts and round lots.
///
/// Every report stands alone, so a gap costs no state. Participants' times come in no order, and
/// FINRA's may be minutes old, so nothing here promises progress.
class Reporter {
 public:
  /// The dialect must outlive it.
  Reporter(FeedStream stream, const Dialect& dialect)
      : stream_(stream), dialect_(&dialect), names_(stream) {}

  /// Any bytes are safe.
  void take(const Report& report);
  void prefetch(std::span<const std::string_view> messages) const noexcept;
  /// What is sent between the end of one day and the start of the next is a test.
  void set_closed(bool is_closed) noexcept { is_closed_ = is_closed; }
  /// Gives the stream's notes.
  void finish() const;

 private:
  [[nodiscard]] Names::Listing listing_of(std::string_view message,
                                          const Layout& layout) const noexcept;
  void take_report(const Report& report, const Layout& layout);
  void give(const Report& report, const Layout& layout, const Terms& terms, Trade trade,
            bool is_cancel);
  [[gnu::cold]] void leave_out(const Report& report, const Layout& layout, const Trade& trade);
  void follow_status(const Report& report, const Layout& layout);
  void learn_round_lot(std::string_view message, const Layout& layout) const;
  [[gnu::cold]] void reject(const Report& report, std::string_view fault) const;

  FeedStream stream_;
  const Dialect* dialect_;
  Names names_;
  bool is_closed_ = false;
  std::uint64_t after_close_ = 0;
  std::uint64_t of_earlier_days_ = 0;
  Trade first_of_earlier_day_;
  std::string its_symbol_;
};

}  // namespace tapeline::feeds::sip
