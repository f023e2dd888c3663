#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace tapeline::feeds {

class ByteSink;

/// A file that is written whole, as a job's outputs are. An earlier one is untouched until then.
/// Open it before the work, so that a bad path does not cost a whole run.
///
/// Failures throw FeedError or OutputClosed.
class ReportFile {
 public:
  /// "-" is standard output.
  explicit ReportFile(const std::string& path);
  ReportFile(ReportFile&& other) noexcept;
  ReportFile& operator=(ReportFile&& other) noexcept;
  ~ReportFile();

  /// Once.
  void write(std::string_view text) const;

 private:
  std::unique_ptr<ByteSink> bytes_;
};

/// Removes the temporary files of every job. It is for a signal handler that then ends the process.
void remove_temporary_files() noexcept;

}  // namespace tapeline::feeds
