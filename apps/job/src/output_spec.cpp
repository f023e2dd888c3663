#include "output_spec.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include <fmt/core.h>

#include <tapeline/feeds/detail/text/header.hpp>
#include <tapeline/job/quantities.hpp>
#include <tapeline/job/usage_error.hpp>

#include "path_options.hpp"

namespace tapeline::job {
namespace {

using feeds::Compression;
using feeds::TableFormat;

/// Empty for a name that promises a format which cannot be written.
std::optional<TableFormat> format_of(const std::string& extension) {
  constexpr std::array others{".gz",   ".zst",     ".bz2",  ".xz",     ".lz4",    ".zip",
                              ".psv",  ".json",    ".tape", ".pcap",   ".pcapng", ".xls",
                              ".xlsx", ".parquet", ".dbn",  ".sqlite", ".arrow",  ".feather"};
  if (extension == ".tsv" || extension == ".tab") {
    return TableFormat::tsv;
  }
  if (extension == ".jsonl" || extension == ".ndjson") {
    return TableFormat::jsonl;
  }
  return std::ranges::count(others, extension) > 0 ? std::nullopt : std::optional(TableFormat::csv);
}

}  // namespace

OutputSpec parse_output(std::string_view flag, const std::string& argument) {
  const PathOptions split = split_options(argument);
  if (split.path.empty()) {
    throw UsageError(fmt::format("{}: the name is empty. Name a file.", flag));
  }
  OutputSpec output{flag, split.path};
  std::filesystem::path name = feeds::folded(split.path);
  if (name.extension() == ".gz" || name.extension() == ".zst") {
    output.compression = name.extension() == ".gz" ? Compression::gzip : Compression::zstd;
    name.replace_extension();
  }
  std::optional<TableFormat> format = format_of(name.extension());
  for (const auto& [key, value] : split.options) {
    const std::string option = fmt::format("{} {}: {}=", flag, split.path, key);
    if (key == "spreadsheet") {
      output.style.spreadsheet =
          parse_choice<bool>(option, value, {{"true", true}, {"false", false}});
    } else if (key == "format") {
      format = parse_choice<TableFormat>(
          option, value,
          {{"csv", TableFormat::csv}, {"tsv", TableFormat::tsv}, {"jsonl", TableFormat::jsonl}});
    } else {
      throw UsageError(option + " is no option. The options are format and spreadsheet.");
    }
  }
  if (!format || is_url(split.path)) {
    throw UsageError(fmt::format(
        "{} {}: this format cannot be written. Name a .csv, .tsv or .jsonl file, with .gz or .zst "
        "after it to compress it.",
        flag, split.path));
  }
  output.style.format = *format;
  return output;
}

}  // namespace tapeline::job
