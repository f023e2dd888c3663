#include "feeds/io/files/numbered_file.hpp"

#include <cerrno>
#include <filesystem>

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>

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
