#include "feeds/io/files/numbered_file.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <span>

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <glob.h>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {

std::string free_numbered_name(const std::string& pattern) {
  for (std::size_t number = 1;; ++number) {
    std::string name = boost::replace_all_copy(pattern, number_placeholder, std::to_string(number));
    if (std::error_code ignored;
        !std::filesystem::exists(std::filesystem::symlink_status(name, ignored))) {
      return name;
    }
  }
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

std::string claim_numbered_file(const std::string& pattern) {
  for (;;) {
    std::string name = free_numbered_name(pattern);
    const Descriptor file(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.is_open()) {
      return name;
    }
    if (errno != EEXIST) {
      throw file_error(name, "write", errno);
    }
  }
}

}  // namespace tapeline::feeds
