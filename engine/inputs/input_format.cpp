#include "engine/inputs/input_format.hpp"

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/registry.hpp"
#include "feeds/wire/capture/capture_reader.hpp"

namespace tapeline::feeds {
namespace {

using Kind = InputFormat::Kind;

FeedError mismatch(const FeedInput& input, std::string_view actual) {
  return FeedError{fmt::format("{}: byte 0: this is {}, so feed={} cannot be right. Leave it out.",
                               input.name, actual, word_for(*input.options.feed))};
}

std::optional<InputFormat> by_content(std::string_view head, bool ended) {
  const Likeness capture = recognise_capture(head);
  if (capture == Likeness::yes) {
    return InputFormat{Kind::capture};
  }
  bool undecided = capture == Likeness::needs_more;
  for (const FileFormat* format : file_formats) {
    const Likeness likeness = format->recognise(head, ended);
    if (likeness == Likeness::yes) {
      return InputFormat{Kind::file, format};
    }
    undecided |= likeness == Likeness::needs_more;
  }
  const bool can_wait = !ended && head.size() < FileFormat::longest_head;
  return undecided && can_wait ? std::nullopt : std::optional(InputFormat{});
}

}  // namespace

std::optional<InputFormat> recognise(const FeedInput& input, std::string_view head, bool ended) {
  const std::optional<Feed> feed = input.options.feed;
  if (feed == Feed::table || feed == Feed::taq || (ended && head.empty())) {
    return InputFormat{};
  }
  const std::optional<InputFormat> format = by_content(head, ended);
  if (!format || !feed) {
    return format;
  }
  if (format->kind == Kind::capture) {
    if (entry_for(*feed, protocols) == nullptr) {
      throw mismatch(input, "a packet capture");
    }
    return format;
  }
  if (format->kind == Kind::file && format->file->feed != feed) {
    throw mismatch(input, fmt::format("in the format '{}'", format->file->description));
  }
  // A fragment, or a file whose start is damaged, does not show what it is.
  const FileFormat* const named = entry_for(*feed, file_formats);
  if (named == nullptr) {
    throw mismatch(input, "not a pcap or pcapng capture");
  }
  return InputFormat{Kind::file, named};
}

}  // namespace tapeline::feeds
