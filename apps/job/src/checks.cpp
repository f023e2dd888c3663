#include "checks.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include <fmt/core.h>

#include <tapeline/job/usage_error.hpp>

namespace tapeline::job {
namespace {

namespace fs = std::filesystem;

bool is_url(std::string_view path) { return path.find("://") != std::string_view::npos; }

bool same_regular_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  return fs::is_regular_file(one, ignored) && fs::equivalent(one, other, ignored);
}

bool same_name(const fs::path& one, const fs::path& other) {
  return fs::absolute(one).lexically_normal() == fs::absolute(other).lexically_normal();
}

void check_input(const std::string& input) {
  std::error_code ignored;
  if (fs::exists(input, ignored)) {
    return;
  }
  if (is_url(input)) {
    throw UsageError(fmt::format("{}: URLs cannot be read yet. Name a file or a pipe.", input));
  }
  if (input.find('=', input.find(',')) != std::string::npos) {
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
  if (job.report && job.output != "null:" && same_name(*job.report, job.output)) {
    throw UsageError(
        fmt::format("--stats {}: the output goes there. Name another file.", *job.report));
  }
  for (const std::string& input : job.inputs) {
    check_input(input);
    if (job.output == "-" && same_regular_file(input, "/dev/stdout")) {
      throw UsageError(fmt::format(
          "{0}: this input is also standard output. To replace an input, pass -o {0}.", input));
    }
    if (job.report && same_regular_file(input, *job.report)) {
      throw UsageError(fmt::format("--stats {}: that is an input. Name another file.", input));
    }
  }
}

}  // namespace tapeline::job
