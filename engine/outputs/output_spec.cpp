#include "engine/outputs/output_spec.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>

#include <fmt/core.h>

#include <tapeline/engine/quantities.hpp>
#include <tapeline/feeds/errors.hpp>

#include "engine/plan/live_spec.hpp"
#include "engine/plan/nats_spec.hpp"
#include "engine/plan/path_options.hpp"
#include "feeds/io/files/shared_file.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::engine {
namespace {

using feeds::Compression;
using feeds::TableFormat;

const std::vector<std::pair<std::string_view, OutputFormat>> format_words{
    {"csv", OutputFormat::csv},       {"tsv", OutputFormat::tsv},
    {"jsonl", OutputFormat::jsonl},   {"tape", OutputFormat::tape},
    {"pcap", OutputFormat::pcap},     {"pcapng", OutputFormat::pcapng},
    {"sqlite", OutputFormat::sqlite}, {"parquet", OutputFormat::parquet}};

std::optional<OutputFormat> format_of(const std::string& extension) {
  const std::map<std::string, std::string> second_names{
      {".tab", ".tsv"},    {".ndjson", ".jsonl"},   {".cap", ".pcap"}, {".parq", ".parquet"},
      {".pq", ".parquet"}, {".sqlite3", ".sqlite"}, {".db", ".sqlite"}};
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
  constexpr std::array others{
      // Archives and compressors.
      ".7z", ".br", ".bz", ".bz2", ".gz", ".gzip", ".lz", ".lz4", ".lzma", ".lzo", ".rar",
      ".snappy", ".sz", ".tar", ".tgz", ".xz", ".z", ".zip", ".zst", ".zstd",
      // Databases and spreadsheets.
      ".accdb", ".dbf", ".ddb", ".duckdb", ".mdb", ".numbers", ".ods", ".sql", ".xls", ".xlsb",
      ".xlsm", ".xlsx",
      // Data frames and arrays.
      ".arrow", ".arrows", ".avro", ".dta", ".feather", ".fst", ".h5", ".hdf", ".hdf5", ".ipc",
      ".lance", ".mat", ".nc", ".npy", ".npz", ".orc", ".pickle", ".pkl", ".rda", ".rdata", ".rds",
      ".sas7bdat", ".sav", ".xpt", ".zarr",
      // Documents and other encodings.
      ".bson", ".cbor", ".docx", ".htm", ".html", ".json", ".msgpack", ".pb", ".pdf", ".psv",
      ".toml", ".xml", ".yaml", ".yml",
      // Market data and captures.
      ".dbn", ".erf", ".itch"};
  return std::ranges::count(others, extension) > 0;
}

// Units of time are in small letters, and those of size are not.
feeds::RotationOptions parse_rotation(const std::string& option, const std::string& value) {
  if (value == "day") {
    return {.by_day = true};
  }
  const std::string_view unit = std::string_view(value).substr(
      std::min(value.find_first_not_of("0123456789."), value.size()));
  if (unit.find_first_of("KMGTB") == 0) {
    return {.bytes = parse_memory(option, value)};
  }
  constexpr std::array<std::string_view, 4> units{"ms", "s", "m", "h"};
  if (std::ranges::count(units, unit) == 0 ||
      parse_duration(option, value) < std::chrono::seconds(1)) {
    throw UsageError(fmt::format(
        "{} '{}' is not a time of 1s or more, a size or day. Give one such as 1h, 10GiB or day.",
        option, value));
  }
  return {.every = parse_duration(option, value)};
}

void apply_shm_option(OutputSpec& output, const std::string& option, const std::string& key,
                      const std::string& value) {
  if (key == "capacity") {
    output.capacity = parse_count(option, value);
  } else if (key == "readers") {
    output.readers = parse_count(option, value);
  } else if (key != "group") {
    throw UsageError(
        option +
        " is no option of shm://. Those that it has are capacity, group, readers and on_full.");
  } else if (output.group = feeds::group_named(value); !output.group) {
    throw UsageError(fmt::format(
        "{} this host has no group '{}'. Give one that `getent group` lists.", option, value));
  }
}

void apply_option(OutputSpec& output, const std::string& key, const std::string& value) {
  const std::string option = fmt::format("{} {}: {}=", output.flag, output.path, key);
  const Words<bool> truths{{"true", true}, {"false", false}};
  if (key == "on_full") {
    output.drops = parse_choice<bool>(option, value, {{"block", false}, {"drop", true}});
  } else if (output.format == OutputFormat::shm) {
    apply_shm_option(output, option, key, value);
  } else if (key == "rotate") {
    output.rotate = parse_rotation(option, value);
  } else if (key == "buffer") {
    output.buffer = parse_memory(option, value);
  } else if (key == "spreadsheet") {
    output.style.spreadsheet = parse_choice(option, value, truths);
  } else if (key == "floats") {
    output.parquet.floats = parse_choice(option, value, truths);
  } else if (key == "naive_times") {
    output.parquet.naive_times = parse_choice(option, value, truths);
  } else if (key == "format") {
    output.format = parse_choice(option, value, format_words);
  } else if (key == "table") {
    output.table = value;
  } else if (key == "append") {
    output.in_place = parse_choice(option, value, truths);
  } else {
    throw UsageError(option +
                     " is no option. The options are format, spreadsheet and on_full, for "
                     "a recording rotate and buffer, for Parquet floats and naive_times, and for "
                     "SQLite table and append.");
  }
}

void check_database(const OutputSpec& output, const PathOptions& split) {
  if (!output.is_database()) {
    if (std::ranges::any_of(split.options, [](const auto& option) {
          return option.first == "table" || option.first == "append";
        })) {
      throw output.refusal(
          "table= and append= are for SQLite. Name a .sqlite file, or leave them out.");
    }
  } else if (output.compression != Compression::none || output.path == "-" ||
             output.path == "null:") {
    throw output.refusal("a database is a plain file. Name one that ends in .sqlite.");
  } else if (output.table.empty()) {
    throw output.refusal("table= is empty. Name the table.");
  }
}

void check_parquet(const OutputSpec& output) {
  if (!output.is_parquet() && output.parquet != feeds::ParquetStyle()) {
    throw output.refusal(
        "floats= and naive_times= are for Parquet. Name a .parquet file, or leave them out.");
  }
  if (output.is_parquet() && output.compression != Compression::none) {
    throw output.refusal(
        "Parquet is compressed inside, and no reader takes it compressed again. Name a file that "
        "ends in .parquet.");
  }
}

OutputSpec parse_shared_tape(std::string_view flag, const PathOptions& split) {
  static_cast<void>(shared_tape_name(split.path));
  OutputSpec output{std::string(flag), split.path, OutputFormat::shm};
  for (const auto& [key, value] : split.options) {
    apply_option(output, key, value);
  }
  if (output.drops == true && output.readers > 0) {
    throw output.refusal("with on_full=drop it waits for no reader. Leave that or readers= out.");
  }
  return output;
}

OutputSpec parse_subject(std::string_view flag, PathOptions split, const std::string& folder) {
  OutputSpec output{std::string(flag), split.path, OutputFormat::nats};
  output.nats = take_nats_output(fmt::format("{} {}", flag, split.path), split, folder);
  for (const auto& [key, value] : split.options) {
    apply_option(output, key, value);
  }
  check_parquet(output);
  return output;
}

}  // namespace

UsageError OutputSpec::refusal(std::string_view why) const {
  return UsageError{fmt::format("{} {}: {}", flag, path, why)};
}

std::optional<std::string> write_as_it_comes(OutputSpec& output) {
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(output.path, ignored);
  if (output.in_place || output.is_published() || output.is_parquet() || output.path == "-" ||
      output.path == "null:") {
    return std::nullopt;
  }
  output.in_place = !std::filesystem::exists(status);
  if (!std::filesystem::is_regular_file(status)) {
    return std::nullopt;
  }
  return fmt::format(
      "{} exists, so it changes only when the run ends. To see each batch as it comes, {}.",
      output.path, output.is_database() ? "add ,append=true" : "name a new file");
}

OutputSpec parse_output(std::string_view flag, const std::string& argument,
                        const std::string& folder) {
  const PathOptions split = split_options(argument);
  if (split.path.empty()) {
    throw UsageError(fmt::format("{}: the name is empty. Name a file.", flag));
  }
  OutputSpec output{std::string(flag), split.path};
  std::filesystem::path name = feeds::folded(split.path);
  if (name.extension() == ".gz" || name.extension() == ".zst") {
    output.compression = name.extension() == ".gz" ? Compression::gzip : Compression::zstd;
    name.replace_extension();
  }
  output.format = format_of(name.extension());
  if (split.path.starts_with(shm_scheme)) {
    return parse_shared_tape(flag, split);
  }
  if (split.path.starts_with(nats_scheme)) {
    return parse_subject(flag, split, folder);
  }
  for (const auto& [key, value] : split.options) {
    apply_option(output, key, value);
  }
  check_database(output, split);
  check_parquet(output);
  if ((!output.format && promises_another_format(name.extension())) || is_url(split.path)) {
    throw UsageError(fmt::format(
        "{} {}: this format cannot be written. Name a .csv, .tsv, .jsonl, .tape, .pcap "
        "or .pcapng file, with .gz or .zst after it to compress it, a .parquet or .sqlite file, "
        "shm://NAME or nats://HOST:PORT/SUBJECT.{}",
        flag, split.path, is_url(split.path) ? "" : " For CSV under this name, add ,format=csv."));
  }
  if (output.format == OutputFormat::tsv || output.format == OutputFormat::jsonl) {
    output.style.format =
        output.format == OutputFormat::tsv ? TableFormat::tsv : TableFormat::jsonl;
  }
  return output;
}

}  // namespace tapeline::engine
