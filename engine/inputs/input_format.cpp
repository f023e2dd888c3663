#include "engine/inputs/input_format.hpp"

#include <fmt/core.h>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/own_protocol.hpp"
#include "feeds/outputs/tape/tape_reader.hpp"
#include "feeds/wire/capture/capture_reader.hpp"

namespace tapeline::feeds {
namespace {

using Kind = InputFormat::Kind;

FeedError mismatch(const FeedInput& input, std::string_view actual) {
  return FeedError{
      input.name,
      fmt::format("byte 0: this is {}, so feed={} cannot be right. Leave it out.", actual,
                  input.options.own_protocol ? input.options.own_protocol->transport->name
                                             : std::string_view(*input.options.feed))};
}

std::vector<const FileFormat*> file_formats() {
  std::vector<const FileFormat*> all = catalogue().files;
  all.insert(all.begin(), &tape_file);
  return all;
}

std::optional<InputFormat> by_content(std::string_view head, bool ended) {
  const Likeness capture = recognise_capture(head);
  if (capture == Likeness::yes) {
    return InputFormat{Kind::capture};
  }
  bool undecided = capture == Likeness::needs_more;
  for (const FileFormat* format : file_formats()) {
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
  const std::optional<std::string>& feed = input.options.feed;
  if (feed == "table" || feed == "taq" || (ended && head.empty())) {
    return InputFormat{};
  }
  const std::optional<InputFormat> format = by_content(head, ended);
  if (format && format->kind != Kind::capture && input.options.own_protocol) {
    throw mismatch(input, "not a pcap or pcapng capture");
  }
  if (!format || !feed) {
    return format;
  }
  if (format->kind == Kind::capture) {
    if (catalogue().protocol_of(*feed) == nullptr) {
      throw mismatch(input, "a packet capture");
    }
    return format;
  }
  if (format->kind == Kind::file && format->file->feed != feed) {
    throw mismatch(input, fmt::format("in the format '{}'", format->file->description));
  }
  // A fragment, or a file whose start is damaged, does not show what it is.
  const FileFormat* const named = feed == tape_file.feed ? &tape_file : catalogue().file_of(*feed);
  if (named == nullptr) {
    throw mismatch(input, "not a pcap or pcapng capture");
  }
  return InputFormat{Kind::file, named};
}

}  // namespace tapeline::feeds
