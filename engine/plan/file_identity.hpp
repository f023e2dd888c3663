#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

namespace tapeline::engine {

/// Equal for all the paths to one file, even one that is yet to be written.
struct FileIdentity {
  dev_t device = 0;
  ino_t inode = 0;
  std::string new_name;  ///< For a file that does not exist; the rest is then its directory's.

  bool operator==(const FileIdentity&) const = default;
};

/// "-" means the descriptor `dash`. Empty for a bad path, and for a terminal, socket or other
/// device, which can be shared with no harm.
[[nodiscard]] std::optional<FileIdentity> identity_of(const std::string& path, int dash);

}  // namespace tapeline::engine
