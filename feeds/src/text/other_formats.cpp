#include "text/other_formats.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>

namespace tapeline::feeds {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view magic;
  std::string_view format;
  std::string_view remedy;
};

constexpr std::string_view save_as_utf8 = "Save it as UTF-8.";
constexpr std::string_view export_as_csv = "Export it as CSV.";

constexpr std::array signatures{
    Signature{"\x28\xb5\x2f\xfd", "zstd data", "Pass it as <(zstd -dc FILE)."},
    Signature{"\xfd\x37zXZ", "xz data", "Pass it as <(xz -dc FILE)."},
    Signature{"\x04\x22\x4d\x18", "LZ4 data", "Pass it as <(lz4 -dc FILE)."},
    Signature{"BZh", "bzip2 data", "Pass it as <(bzip2 -dc FILE)."},
    Signature{"\x1f\x8b", "gzip data inside gzip data", "Pass it as <(gzip -dc FILE)."},
    Signature{"PK\x03\x04", "a zip archive or an Excel workbook", "Unzip it, or export it as CSV."},
    Signature{"\xff\xfe\0\0"sv, "UTF-32 text", save_as_utf8},
    Signature{"\0\0\xfe\xff"sv, "UTF-32 text", save_as_utf8},
    Signature{"\xff\xfe", "UTF-16 text", save_as_utf8},
    Signature{"\xfe\xff", "UTF-16 text", save_as_utf8},
    Signature{"\xd4\xc3\xb2\xa1", "a packet capture", export_as_csv},
    Signature{"\xa1\xb2\xc3\xd4", "a packet capture", export_as_csv},
    Signature{"\x4d\x3c\xb2\xa1", "a packet capture", export_as_csv},
    Signature{"\xa1\xb2\x3c\x4d", "a packet capture", export_as_csv},
    Signature{"\n\r\r\n", "a packet capture", export_as_csv},
    Signature{"PAR1\x15", "a Parquet file", export_as_csv},
    Signature{"{\"", "JSON", export_as_csv},
    Signature{"[{", "JSON", export_as_csv},
};

ContentError unreadable(std::string_view input, std::string_view format, std::string_view remedy) {
  return {
      fmt::format("{}: byte 0: this is {}, which cannot be read yet. {}", input, format, remedy),
      {std::string(input)}};
}

}  // namespace

void refuse_other_formats(std::string_view input, std::string_view head) {
  for (const Signature& signature : signatures) {
    if (head.starts_with(signature.magic)) {
      throw unreadable(input, signature.format, signature.remedy);
    }
  }
  if (head.substr(0, head.find('\n')).find('\0') != std::string_view::npos) {
    throw unreadable(input, "binary data or UTF-16 text", "Save it as CSV in UTF-8.");
  }
}

void refuse_other_separators(std::string_view input, std::uint64_t line, std::string_view header) {
  const std::string_view bare = header.substr(header.starts_with('"') ? 1 : 0);
  if (bare.starts_with("sep=") && bare.find_first_not_of("\"\r", 5) == std::string_view::npos) {
    throw line_error(input, line,
                     "a sep= line, as Excel uses to name the separator, cannot be read yet. Remove "
                     "it, and save the table with commas.");
  }
  std::string unquoted;
  bool quoted = false;
  for (const char letter : header) {
    quoted = quoted != (letter == '"');
    if (!quoted) {
      unquoted += letter;
    }
  }
  if (unquoted.find(',') == std::string::npos) {
    refuse_shared_separator(input, line, unquoted, unquoted);
  }
}

void refuse_shared_separator(std::string_view input, std::uint64_t line, std::string_view header,
                             std::string_view row) {
  constexpr std::array<std::pair<char, std::string_view>, 3> separators{
      {{'\t', "tabs"}, {';', "semicolons"}, {'|', "vertical bars"}}};
  for (const auto& [separator, name] : separators) {
    const auto count = std::ranges::count(header, separator);
    if (count > 0 && count == std::ranges::count(row, separator)) {
      throw line_error(input, line,
                       fmt::format("the columns are separated by {}, which cannot be read yet. "
                                   "Save the table with commas.",
                                   name));
    }
  }
}

}  // namespace tapeline::feeds
