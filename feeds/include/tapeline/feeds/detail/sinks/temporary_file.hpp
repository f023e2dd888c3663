#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include <tapeline/feeds/detail/bytes/descriptor.hpp>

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

/// A new file that is removed when this object dies, unless it was given its final name.
class TemporaryFile {
 public:
  /// Throws std::system_error.
  explicit TemporaryFile(const std::filesystem::path& directory);

  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }
  [[nodiscard]] const char* path() const noexcept { return name_.path(); }
  /// Closes it and puts it in the place of `target` in one step. Throws std::system_error.
  void rename_to(const std::filesystem::path& target);

 private:
  RemovedAtExit name_;
  Descriptor file_;
};

/// Removes every temporary file. It is for a signal handler that then ends the process.
void remove_temporary_files() noexcept;

}  // namespace tapeline::feeds
