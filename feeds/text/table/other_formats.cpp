#include "feeds/text/table/other_formats.hpp"

#include <array>
#include <string>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

struct Signature {
  std::string_view magic;
  std::string_view format;
  std::string_view remedy;
};

constexpr std::string_view export_as_csv = "Export it as CSV.";
constexpr std::string_view name_the_feed =
    "Leave out feed=table and encoding=, or if it is a pipe that starts late, add ,feed=NAME.";

constexpr std::array signatures{
    Signature{"\xfd\x37zXZ", "xz data", "Pass it as <(xz -dc FILE)."},
    Signature{"\x04\x22\x4d\x18", "LZ4 data", "Pass it as <(lz4 -dc FILE)."},
    Signature{"BZh", "bzip2 data", "Pass it as <(bzip2 -dc FILE)."},
    Signature{"\x1f\x8b", "gzip data compressed again", "Decompress it once."},
    Signature{"\x28\xb5\x2f\xfd", "zstd data compressed again", "Decompress it once."},
    Signature{"\xd0\xcf\x11\xe0", "an Excel workbook", export_as_csv},
    Signature{"{\\rtf", "rich text", "Save it as plain text."},
    Signature{"<!DOCTYPE", "a web page", "Download the file again."},
    Signature{"<html", "a web page", "Download the file again."},
    Signature{"<?xml", "XML", export_as_csv},
    Signature{"PK\x03\x04", "a zip archive or an Excel workbook in a pipe or in another archive",
              "Name the zip file itself, or export the workbook as CSV."},
    Signature{"\xd4\xc3\xb2\xa1", "a packet capture", name_the_feed},
    Signature{"\xa1\xb2\xc3\xd4", "a packet capture", name_the_feed},
    Signature{"\x4d\x3c\xb2\xa1", "a packet capture", name_the_feed},
    Signature{"\xa1\xb2\x3c\x4d", "a packet capture", name_the_feed},
    Signature{"\n\r\r\n", "a packet capture", name_the_feed},
    Signature{"PAR1\x15", "a Parquet file",
              "Read it with tapeline.read() in Python, or export it as CSV."},
};

/// An object, or an array of objects, arrays or texts.
bool begins_as_json(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const std::size_t second = text.find_first_not_of(spaces, 1);
  if (second == std::string_view::npos) {
    return false;
  }
  return (text.front() == '{' && text[second] == '"') ||
         (text.front() == '[' &&
          std::string_view("{[\"").find(text[second]) != std::string_view::npos);
}

/// A recorder writes the time, a space and then the message as it came.
bool is_logged_json(std::string_view line) {
  const std::size_t start = line.find_first_of("{[,;|\t\"");
  return start != std::string_view::npos && line.front() >= '0' && line.front() <= '9' &&
         begins_as_json(line.substr(start));
}

ContentError unreadable(std::string_view input, std::string_view format, std::string_view remedy) {
  return {fmt::format("{}: byte 0: this is {}, which cannot be read as a table. {}", input, format,
                      remedy),
          {std::string(input)}};
}

}  // namespace

void refuse_other_formats(std::string_view input, std::string_view head) {
  for (const Signature& signature : signatures) {
    if (head.starts_with(signature.magic)) {
      throw unreadable(input, signature.format, signature.remedy);
    }
  }
  const std::string_view line = head.substr(0, head.find('\n'));
  if (begins_as_json(head)) {
    throw unreadable(input, "JSON", export_as_csv);
  }
  if (is_logged_json(line)) {
    throw unreadable(input, "JSON with a time before each line", export_as_csv);
  }
  if (line.find('\0') != std::string_view::npos) {
    throw unreadable(input, "binary data",
                     "Export it as CSV, or if it is text, add ,encoding=NAME to the input.");
  }
}

}  // namespace tapeline::feeds
