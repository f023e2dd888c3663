#include "engine/plan/file_identity.hpp"

#include <system_error>

#include <sys/stat.h>

#include "feeds/io/files/links.hpp"

namespace tapeline::engine {

std::optional<FileIdentity> identity_of(const std::string& path, int dash) {
  struct stat status{};
  if ((path == "-" ? ::fstat(dash, &status) : ::stat(path.c_str(), &status)) == 0) {
    if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) {
      return std::nullopt;
    }
    return FileIdentity{status.st_dev, status.st_ino, {}};
  }
  try {
    const std::filesystem::path place = feeds::follow_links(path);
    if (::stat(place.parent_path().c_str(), &status) != 0) {
      return std::nullopt;
    }
    return FileIdentity{status.st_dev, status.st_ino, place.filename()};
  } catch (const std::system_error&) {
    return std::nullopt;  // Whoever opens the path will say what is wrong with it.
  }
}

}  // namespace tapeline::engine
