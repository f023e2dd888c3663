#include "feeds/io/files/numbered_file.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <memory>
#include <span>

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <glob.h>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

std::string with_number(const std::string& pattern, std::size_t number) {
  return boost::replace_all_copy(pattern, number_placeholder, std::to_string(number));
}

// A number below the highest would put a new file before older ones, if those below were removed.
std::size_t free_number(const std::string& pattern, std::size_t above) {
  for (const std::string_view name : numbered_files(pattern)) {
    above = std::max(above, number_in(name, pattern));
  }
  for (std::size_t number = above + 1;; ++number) {
    if (std::error_code ignored; !std::filesystem::exists(
            std::filesystem::symlink_status(with_number(pattern, number), ignored))) {
      return number;
    }
  }
}

}  // namespace

std::string free_numbered_name(const std::string& pattern) {
  return with_number(pattern, free_number(pattern, 0));
}

std::vector<std::string> numbered_files(const std::string& pattern) {
  std::string wild = pattern;
  for (const std::string special : {"\\", "*", "?", "["}) {
    boost::replace_all(wild, special, "\\" + special);
  }
  boost::replace_all(wild, number_placeholder, "[1-9]*");
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, ::globfree);
  ::glob(wild.c_str(), GLOB_NOSORT, nullptr, &found);  // NOLINT(concurrency-mt-unsafe): no tilde
  const std::size_t at = std::min(pattern.find(number_placeholder), pattern.size());
  std::vector<std::string> names;
  for (const std::string name : std::span(found.gl_pathv, found.gl_pathc)) {
    const std::string number = name.substr(at, name.find_first_not_of("0123456789", at) - at);
    if (name == boost::replace_all_copy(pattern, number_placeholder, number)) {
      names.push_back(name);
    }
  }
  std::ranges::sort(names, {},
                    [](const std::string& name) { return std::pair(name.size(), name); });
  return names;
}

std::size_t number_in(std::string_view name, std::string_view pattern) {
  const std::string_view digits = name.substr(pattern.find(number_placeholder));
  std::size_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

std::string claim_numbered_file(const std::string& pattern, std::size_t* last) {
  for (;;) {
    const std::size_t number = free_number(pattern, last != nullptr ? *last : 0);
    std::string name = with_number(pattern, number);
    const Descriptor file(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.is_open()) {
      if (last != nullptr) {
        *last = number;
      }
      return name;
    }
    if (errno != EEXIST) {
      throw file_error(name, "write", errno);
    }
  }
}

}  // namespace tapeline::feeds
