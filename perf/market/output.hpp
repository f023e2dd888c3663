#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/perf/market.hpp>

#include "feeds/io/files/byte_sink.hpp"

namespace tapeline::market {

/// A buffered file of an OutputDirectory.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& directory, std::string name)
      : sink_(feeds::open_output(directory / name)), written_{std::move(name)} {}

  void write(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= buffer_size) {
      flush();
    }
  }

 private:
  friend class OutputDirectory;
  static constexpr std::size_t buffer_size = 256 * 1024;

  void flush() {
    sink_->write(buffer_);
    written_.bytes += buffer_.size();
    buffer_.clear();
  }

  std::unique_ptr<feeds::ByteSink> sink_;
  GeneratedFile written_;
  std::string buffer_;
};

/// Files that take their names together, so that a failed run does not mix two markets.
class OutputDirectory {
 public:
  explicit OutputDirectory(std::filesystem::path path) : path_(std::move(path)) {}

  /// The file lives as long as the directory.
  [[nodiscard]] OutputFile& open(std::string name) {
    return files_.emplace_back(path_, std::move(name));
  }

  [[nodiscard]] std::vector<GeneratedFile> commit() {
    std::vector<GeneratedFile> written;
    for (OutputFile& file : files_) {
      file.flush();
      file.sink_->finish();
      written.push_back(file.written_);
    }
    for (const OutputFile& file : files_) {
      file.sink_->commit();
    }
    return written;
  }

 private:
  std::filesystem::path path_;
  std::deque<OutputFile> files_;
};

}  // namespace tapeline::market
