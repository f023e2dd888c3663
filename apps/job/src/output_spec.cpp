#include "output_spec.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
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

const std::vector<std::pair<std::string_view, OutputFormat>> format_words{
    {"csv", OutputFormat::csv},   {"tsv", OutputFormat::tsv},   {"jsonl", OutputFormat::jsonl},
    {"tape", OutputFormat::tape}, {"pcap", OutputFormat::pcap}, {"pcapng", OutputFormat::pcapng}};

std::optional<OutputFormat> format_of(const std::string& extension) {
  const std::map<std::string, std::string> second_names{
      {".tab", ".tsv"}, {".ndjson", ".jsonl"}, {".cap", ".pcap"}};
  const std::string usual =
      second_names.contains(extension) ? second_names.at(extension) : extension;
  for (const auto& [word, format] : format_words) {
    if (usual.starts_with('.') && std::string_view(usual).substr(1) == word) {
      return format;
    }
  }
  return std::nullopt;
}

bool promises_another_format(const std::string& extension) {
  constexpr std::array others{".gz",      ".zst", ".bz2",    ".xz",    ".lz4",
                              ".zip",     ".psv", ".json",   ".xls",   ".xlsx",
                              ".parquet", ".dbn", ".sqlite", ".arrow", ".feather"};
  return std::ranges::count(others, extension) > 0;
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
  output.format = format_of(name.extension());
  for (const auto& [key, value] : split.options) {
    const std::string option = fmt::format("{} {}: {}=", flag, split.path, key);
    if (key == "spreadsheet") {
      output.style.spreadsheet =
          parse_choice<bool>(option, value, {{"true", true}, {"false", false}});
    } else if (key == "format") {
      output.format = parse_choice(option, value, format_words);
    } else {
      throw UsageError(option + " is no option. The options are format and spreadsheet.");
    }
  }
  if ((!output.format && promises_another_format(name.extension())) || is_url(split.path)) {
    throw UsageError(
        fmt::format("{} {}: this format cannot be written. Name a .csv, .tsv, .jsonl, .tape, .pcap "
                    "or .pcapng file, with .gz or .zst after it to compress it.",
                    flag, split.path));
  }
  if (output.format == OutputFormat::tsv || output.format == OutputFormat::jsonl) {
    output.style.format =
        output.format == OutputFormat::tsv ? TableFormat::tsv : TableFormat::jsonl;
  }
  return output;
}

}  // namespace tapeline::job
