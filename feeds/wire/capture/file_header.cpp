#include "feeds/wire/capture/file_header.hpp"

#include <array>

#include "feeds/wire/capture/capture_reader.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t magic_size = 4;

constexpr std::array<std::string_view, 7> magics{
    "\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4",  // Microseconds.
    "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d",  // Nanoseconds.
    "\x34\xcd\xb2\xa1", "\xa1\xb2\xcd\x34",  // Kuznetzov's.
    "\x0a\x0d\x0d\x0a"};

constexpr FileHeader incomplete{.likeness = Likeness::needs_more};

FileHeader impossible(std::string_view fault) noexcept { return {.fault = fault}; }

FileHeader read_pcap_header(std::string_view bytes) noexcept {
  if (bytes.size() < pcap::file_header_size) {
    return incomplete;
  }
  const OrderedBytes fields{bytes.substr(0, pcap::file_header_size),
                            bytes.starts_with('\xa1') ? std::endian::big : std::endian::little};
  if (fields.at<std::uint16_t>(4) != 2) {
    return impossible("the pcap header gives a version other than 2");
  }
  return {.likeness = Likeness::yes, .magic = fields.at<std::uint32_t>(0), .fields = fields};
}

FileHeader read_section_header(std::string_view bytes) noexcept {
  if (bytes.size() < pcapng::smallest_section_header) {
    return incomplete;
  }
  const std::endian order = bytes[8] == '\x1a' ? std::endian::big : std::endian::little;
  const OrderedBytes fields{bytes, order};
  if (fields.at<std::uint32_t>(8) != pcapng::byte_order_magic) {
    return impossible("the pcapng header has no byte-order mark");
  }
  if (fields.at<std::uint16_t>(12) != 1) {
    return impossible("the pcapng header gives a version other than 1");
  }
  const std::size_t size = pcapng::padded(fields.at<std::uint32_t>(4));
  if (size < pcapng::smallest_section_header || size > pcapng::largest_block) {
    return impossible("the pcapng header gives an impossible length");
  }
  if (bytes.size() < size) {
    return incomplete;
  }
  if (pcapng::padded(fields.at<std::uint32_t>(size - pcapng::trailer_size)) != size) {
    return impossible("the two lengths of the pcapng header differ");
  }
  return {.likeness = Likeness::yes,
          .magic = pcapng::section_header,
          .fields = {bytes.substr(0, size), order}};
}

}  // namespace

Likeness recognise_capture(std::string_view head) {
  if (head.size() >= magic_size) {
    // The search for the end of damage asks at every byte, so these compare as words.
    const auto word = wire::big<std::uint32_t>(head, 0);
    for (const std::string_view magic : magics) {
      if (word == wire::big<std::uint32_t>(magic, 0)) {
        return Likeness::yes;
      }
    }
    return Likeness::no;
  }
  for (const std::string_view magic : magics) {
    if (magic.starts_with(head)) {
      return Likeness::needs_more;
    }
  }
  return Likeness::no;
}

FileHeader read_file_header(std::string_view bytes) noexcept {
  const Likeness likeness = recognise_capture(bytes);
  if (likeness != Likeness::yes) {
    return {.likeness = likeness, .fault = "it does not begin as pcap or pcapng does"};
  }
  return bytes.starts_with('\x0a') ? read_section_header(bytes) : read_pcap_header(bytes);
}

Likeness begins_another_capture(std::string_view bytes) noexcept {
  const FileHeader header = read_file_header(bytes);
  // A pcap header has a reserved 0 where a record has the length of its packet.
  const bool is_record = header.likeness == Likeness::yes && !header.is_pcapng() &&
                         header.fields.at<std::uint32_t>(12) != 0;
  return is_record ? Likeness::no : header.likeness;
}

}  // namespace tapeline::feeds
