// glob(3) has no `**`, and passes over a folder that it may not search, which would lose its rows.

#include "engine/plan/patterns.hpp"

#include <filesystem>
#include <set>
#include <system_error>

#include <fnmatch.h>

#include "feeds/io/files/numbered_file.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::engine {
namespace {

namespace fs = std::filesystem;

void require_searched(const fs::path& path, const std::error_code& error) {
  if (error && error != std::errc::no_such_file_or_directory &&
      error != std::errc::not_a_directory) {
    throw feeds::file_error(path.string(), "search", error.value());
  }
}

void expand(const fs::path& base, fs::path::iterator part, const fs::path::iterator& end,
            std::set<std::string>& found) {
  std::error_code error;
  if (part == end) {
    const fs::file_status status = fs::symlink_status(base, error);
    require_searched(base, error);
    if (fs::exists(status)) {
      found.insert(base);
    }
    return;
  }
  const fs::path::iterator next = std::next(part);
  if (!is_pattern(*part)) {
    expand(base / *part, next, end, found);
    return;
  }
  const bool any_depth = *part == "**" && next != end;
  if (any_depth) {
    expand(base, next, end, found);
  }
  const fs::directory_iterator entries(base.empty() ? "." : base, error);
  require_searched(base, error);
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = entry.path().filename();
    // A link could lead back up the tree.
    if (::fnmatch(part->c_str(), name.c_str(), FNM_PERIOD) == 0 &&
        (!any_depth || (!entry.is_symlink() && entry.is_directory()))) {
      expand(base / name, any_depth ? part : next, end, found);
    }
  }
}

}  // namespace

bool is_pattern(const std::string& path) { return path.find_first_of("*?[") != std::string::npos; }

std::vector<std::string> matches_of(const std::string& pattern, const std::string& base) {
  const fs::path parts(pattern);
  // Not the locale's order, since the order of the inputs settles ties.
  std::set<std::string> found;
  expand(base, parts.begin(), parts.end(), found);
  if (found.empty()) {
    throw feeds::FeedError(base + pattern +
                           ": no file has this name or matches this pattern. Check the path.");
  }
  return {found.begin(), found.end()};
}

std::vector<std::string> files_of_recording(const std::string& pattern) {
  std::vector<std::string> files = feeds::numbered_files(pattern);
  if (files.empty()) {
    throw feeds::FeedError(pattern,
                           "no file has this name with a number for {n}. Check the path, and write "
                           "the date in place of any {date}.");
  }
  return files;
}

}  // namespace tapeline::engine
