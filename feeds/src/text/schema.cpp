#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/text/schema.hpp>

#include "text/split_time.hpp"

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
  const std::string_view first_key = values[key_column_];
  const KeyFormat format = key_format_of(first_key);
  const std::string& column = header_.names[key_column_];

  const std::scoped_lock lock(mutex_);
  if (witness_ &&
      (witness_->format.type != format.type ||
       (witness_->format.tick && format.tick && witness_->format.tick != format.tick))) {
    throw line_error(
        input, line,
        fmt::format("the column {} holds {} here ({}), but {} in {} ({}). Write it "
                    "the same way in every input.",
                    excerpt(column), describe(format), excerpt(first_key),
                    describe(witness_->format), witness_->input, excerpt(witness_->key)));
  }
  if (!witness_ || (format.tick && !witness_->format.tick)) {
    witness_ = {format, std::string(input), std::string(first_key)};
  }
}

std::optional<KeyFormat> Schema::key_format() const {
  const std::scoped_lock lock(mutex_);
  return witness_ ? std::optional(witness_->format) : std::nullopt;
}

}  // namespace tapeline::feeds
