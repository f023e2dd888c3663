#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include <tapeline/feeds/report_file.hpp>

#include "feeds/io/files/descriptor.hpp"

namespace tapeline::feeds {

/// A path that is removed when this object dies, or by remove_temporary_files().
class RemovedAtExit {
 public:
  /// Throws std::system_error.
  explicit RemovedAtExit(const std::string& path);
  RemovedAtExit(const RemovedAtExit&) = delete;
  RemovedAtExit& operator=(const RemovedAtExit&) = delete;
  ~RemovedAtExit();

  [[nodiscard]] const char* path() const noexcept;
  void keep() const noexcept;

 private:
  std::size_t slot_;
};

/// A name that nothing has, and that `ls` does not show.
[[nodiscard]] std::string hidden_name_in(const std::filesystem::path& directory);

/// A new file that has no name until it needs one, so that not even SIGKILL leaves it behind. It is
/// removed when this object dies, unless it was given its final name. All throw std::system_error.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& directory);

  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }
  /// Throws if a write has failed. A network file system tells of that only when it is asked.
  void flush() const;
  /// Gives it a hidden name, if it has none yet.
  [[nodiscard]] const char* path();
  /// Puts it in the place of `target` in one step.
  void rename_to(const std::filesystem::path& target);

 private:
  RemovedAtExit name_;
  Descriptor file_;
  bool is_named_ = false;
};

}  // namespace tapeline::feeds
