#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/text/schema.hpp>

#include "text/split_time.hpp"
#include "text/time_hints.hpp"

namespace tapeline::feeds {

void Schema::adopt(const Header& first) {
  key_column_ = wanted_key_ ? first.find(*wanted_key_, "--key") : first.evident_time();
  header_ = first;
}

void Schema::join(std::string_view input, std::uint64_t line,
                  std::span<const std::string_view> values) {
  if (!wanted_key_) {
    if (const auto split = explain_split_time(header_.names, values, key_column_)) {
      throw line_error(input, line, *split);
    }
  }
  const std::string& column = header_.names[key_column_];
  const std::scoped_lock lock(mutex_);
  keys_.add({std::string(input), line, std::string(values[key_column_])}, column,
            !wanted_key_ || named_as_time(column));
}

std::optional<KeyFormat> Schema::key_format() const {
  const std::scoped_lock lock(mutex_);
  return keys_.format();
}

std::optional<std::string> Schema::doubt() const {
  const std::scoped_lock lock(mutex_);
  return keys_.doubt();
}

}  // namespace tapeline::feeds
