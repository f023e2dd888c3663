#include "feeds/text/columns/zone_check.hpp"

#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {

void ZoneCheck::add_zoned(const std::string& input) {
  const std::scoped_lock lock(mutex_);
  if (!zoned_) {
    zoned_ = input;
  }
  require_one_sort();
}

void ZoneCheck::add_unzoned(Unzoned times) {
  const std::scoped_lock lock(mutex_);
  if (!unzoned_) {
    unzoned_ = std::move(times);
  }
  require_one_sort();
}

void ZoneCheck::require_one_sort() const {
  if (zoned_ && unzoned_) {
    throw line_error(
        unzoned_->input, unzoned_->line,
        fmt::format("the times in {} name no zone, and those of {} have one, so their order is not "
                    "known. Add the zone to the input, as in ,tz=America/New_York or ,tz=UTC.",
                    excerpt(unzoned_->column), *zoned_));
  }
}

}  // namespace tapeline::feeds
