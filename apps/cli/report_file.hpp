#pragma once

#include <optional>
#include <string>

#include <tapeline/feeds/report_file.hpp>

namespace tapeline::cli {

/// A file that a flag may name.
class ReportFile {
 public:
  explicit ReportFile(const std::optional<std::string>& path) : file_(path) {}

  /// `make` gives the whole text, and is called only if there is a file.
  void write(const auto& make) const {
    if (file_) {
      file_->write(make());
    }
  }

 private:
  std::optional<feeds::ReportFile> file_;
};

}  // namespace tapeline::cli
