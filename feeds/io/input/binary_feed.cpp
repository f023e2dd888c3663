#include "feeds/io/input/binary_feed.hpp"

namespace tapeline::feeds {

Read BinaryFeed::read(std::span<Trade> trades) {
  while (queue_.waiting().empty()) {
    if (stopped_) {
      return {0, Flow::end};
    }
    const std::string_view bytes = bytes_->bytes();
    const std::size_t used = bytes.empty() ? 0 : decode(bytes, offset_);
    bytes_->consume(used);
    offset_ += used;
    const Flow flow =
        used > 0 || stopped_ ? Flow::data : bytes_->extend(std::exchange(next_read_, any_size));
    if (flow == Flow::wait && queue_.waiting().empty()) {
      return {0, flow};
    }
    if (flow == Flow::end) {
      finish(bytes_->bytes(), offset_);
      if (const std::optional<std::uint64_t> end = bytes_->stream().cut_off_at()) {
        input().findings.compression_cut_off(*end);
      }
      stop();
    }
    if (stopped_) {
      outlet_.finish();
    }
  }
  return {queue_.take(trades), Flow::data};
}

std::optional<std::string_view> BinaryFeed::seek(std::uint64_t offset, std::size_t size) {
  if (!bytes_->seek(offset)) {
    return std::nullopt;
  }
  offset_ = offset;
  while (bytes_->bytes().size() < size && bytes_->extend(size) == Flow::data) {
  }
  return bytes_->bytes();
}

void BinaryFeed::finish(std::string_view rest, std::uint64_t offset) {
  if (!rest.empty()) {
    input().findings.cut_off(offset, "record");
  }
}

}  // namespace tapeline::feeds
