#include "checks.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/feeds/detail/bytes/byte_stream.hpp>
#include <tapeline/feeds/detail/bytes/links.hpp>
#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/job/usage_error.hpp>

#include "file_identity.hpp"

namespace tapeline::job {
namespace {

namespace fs = std::filesystem;

bool is_url(std::string_view path) { return path.find("://") != std::string_view::npos; }

bool has_options(std::string_view path) {
  return path.find('=', path.find(',')) != std::string_view::npos;
}

std::optional<int> descriptor_of(const std::string& path, int dash) {
  return path == "-" ? dash : feeds::descriptor_named(path);
}

// Its number would go to the next file that is opened, which would be used in its place.
void check_open(const std::string& path, int dash) {
  const std::optional<int> descriptor = descriptor_of(path, dash);
  if (!descriptor) {
    return;
  }
  const int flags = ::fcntl(*descriptor, F_GETFL);
  if (flags < 0 || (flags & O_PATH) != 0) {
    constexpr std::array standard{"standard input", "standard output", "standard error"};
    const auto number = static_cast<std::size_t>(*descriptor);
    throw feeds::FeedError(fmt::format("{} is closed. Open it, or name a file.",
                                       number < standard.size() ? standard[number] : path.c_str()));
  }
}

void check_destination(std::string_view flag, const std::string& path) {
  check_open(path, STDOUT_FILENO);
  std::error_code ignored;
  const fs::path place(path);
  // A directory that exists may have any name.
  const std::string unknown = fs::exists(place.parent_path(), ignored) ? place.filename() : place;
  if (has_options(unknown) && !fs::exists(place, ignored)) {
    throw UsageError(fmt::format(
        "{} {}: options after a comma are not known yet. Give the path alone.", flag, path));
  }
}

std::optional<FileIdentity> destination_of(const std::optional<std::string>& path) {
  return path && path != "null:" ? identity_of(*path, STDOUT_FILENO) : std::nullopt;
}

void check_overlap(const MergeJob& job) {
  const std::optional<FileIdentity> output = destination_of(job.output);
  const std::optional<FileIdentity> report = destination_of(job.report);
  const std::optional<int> inherited = descriptor_of(job.output, STDOUT_FILENO);
  if (job.report && ((report && report == output) ||
                     (inherited && inherited == descriptor_of(*job.report, STDOUT_FILENO)))) {
    throw UsageError(
        fmt::format("--stats {}: the output goes there. Name another file.", *job.report));
  }
  // A file that is named as the output is replaced only after it has been read.
  std::error_code ignored;
  const bool in_place = inherited || fs::is_fifo(job.output, ignored);
  for (const std::string& input : job.inputs) {
    const std::optional<FileIdentity> file = identity_of(input, STDIN_FILENO);
    if (file && in_place && file == output) {
      throw UsageError(fmt::format(
          "{}: this input is also {}. To replace an input file, give its name to -o.",
          feeds::input_name(input), inherited == STDOUT_FILENO ? "standard output" : "the output"));
    }
    if (file && file == report) {
      throw UsageError(
          fmt::format("--stats {}: that is an input. Name another file.", *job.report));
    }
  }
}

void check_input(const std::string& input) {
  check_open(input, STDIN_FILENO);
  std::error_code ignored;
  if (fs::exists(input, ignored)) {
    return;
  }
  if (is_url(input)) {
    throw UsageError(fmt::format("{}: URLs cannot be read yet. Name a file or a pipe.", input));
  }
  if (has_options(input)) {
    throw UsageError(fmt::format(
        "{}: there is no such file, and options after a comma are not known yet. Give the path "
        "alone.",
        input));
  }
  if (input.find_first_of("*?") != std::string::npos) {
    throw UsageError(fmt::format(
        "{}: there is no such file. If this is a pattern, leave it unquoted for the shell to "
        "expand, and check that it matches.",
        input));
  }
}

// CSV under one of these names would mislead whoever opens it next.
void check_output(const std::string& output) {
  constexpr std::array other_formats{".gz",      ".zst",  ".bz2",    ".xz",    ".zip",
                                     ".tsv",     ".psv",  ".json",   ".jsonl", ".tape",
                                     ".parquet", ".pcap", ".pcapng", ".xlsx",  ".sqlite"};
  std::string extension = fs::path(output).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  if (is_url(output) || std::ranges::find(other_formats, extension) != other_formats.end()) {
    throw UsageError(fmt::format(
        "-o {}: only plain CSV can be written yet. Name a .csv file, or pipe standard output.",
        output));
  }
}

}  // namespace

void check_paths(const MergeJob& job) {
  if (job.output.empty() || job.report == "") {
    throw UsageError("the name of an output is empty. Name a file.");
  }
  if (std::ranges::count(job.inputs, "-") > 1) {
    throw UsageError("standard input can be read only once. Give '-' once.");
  }
  check_output(job.output);
  check_destination("-o", job.output);
  if (job.report) {
    check_destination("--stats", *job.report);
  }
  for (const std::string& input : job.inputs) {
    check_input(input);
  }
  check_overlap(job);
}

}  // namespace tapeline::job
