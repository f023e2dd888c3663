#include "feeds/io/files/links.hpp"

#include <cerrno>
#include <charconv>
#include <string>
#include <system_error>

namespace tapeline::feeds {

namespace fs = std::filesystem;

fs::path follow_links(const fs::path& path) {
  constexpr int most_links = 40;  // As in the kernel.
  fs::path place = fs::absolute(path);
  for (int links = 0; links <= most_links; ++links) {
    place = fs::canonical(place.parent_path()) / place.filename();
    if (place.native().starts_with("/proc/") || !fs::is_symlink(place)) {
      return place;
    }
    place = place.parent_path() / fs::read_symlink(place);
  }
  throw std::system_error(ELOOP, std::generic_category());
}

std::optional<int> descriptor_named(const fs::path& path) {
  // A descriptor is a link, so one look settles it for each of thousands of plain files.
  if (std::error_code ignored; fs::is_regular_file(fs::symlink_status(path, ignored))) {
    return std::nullopt;
  }
  try {
    const fs::path place = follow_links(path);
    const std::string name = place.filename();
    int number = 0;
    if (place.parent_path() == fs::canonical("/proc/self/fd") &&
        std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc()) {
      return number;
    }
    return std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;  // Whoever opens the path will say what is wrong with it.
  }
}

}  // namespace tapeline::feeds
