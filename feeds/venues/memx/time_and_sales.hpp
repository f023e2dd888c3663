#pragma once

#include <tapeline/feeds/protocol.hpp>

#include "feeds/venues/memx/directory.hpp"

namespace tapeline::feeds::memx {

/// Turns executions, hidden trades, breaks and corrections into trades. Each of those has its own
/// price and size, so no trade is remembered.
class TimeAndSales {
 public:
  /// The directory must outlive it.
  TimeAndSales(FeedStream stream, Directory& directory) : stream_(stream), directory_(&directory) {}

  /// For a whole message that bears a trade. `resting` is the side of the order that it executes.
  void print(const FeedMessage& message, Side resting);
  /// Notes what the trades lack.
  void finish() const;

 private:
  FeedStream stream_;
  Directory* directory_;
};

}  // namespace tapeline::feeds::memx
