#pragma once

#include <cstddef>
#include <filesystem>

#include <tapeline/feeds/detail/bytes/descriptor.hpp>

namespace tapeline::feeds {

/// A new file that is removed when this object dies, unless it was given its final name.
class TemporaryFile {
 public:
  /// Throws std::system_error.
  explicit TemporaryFile(const std::filesystem::path& directory);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }
  /// Closes it and puts it in the place of `target` in one step. Throws std::system_error.
  void rename_to(const std::filesystem::path& target);

 private:
  std::size_t slot_;
  Descriptor file_;
};

/// Removes every temporary file. It is for a signal handler that then ends the process.
void remove_temporary_files() noexcept;

}  // namespace tapeline::feeds
