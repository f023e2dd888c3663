#pragma once

#include <memory>
#include <optional>
#include <string>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/files/commit.hpp"

namespace tapeline::cli {

/// A file that a flag may name. Open it first, so that a bad path does not cost a whole run. An
/// earlier file is untouched until it is written.
class ReportFile {
 public:
  explicit ReportFile(const std::optional<std::string>& path)
      : sink_(path ? feeds::open_output(*path) : nullptr) {}

  /// `make` gives the whole text, and is called only if there is a file.
  void stage(const auto& make, feeds::Commit& commit) const {
    if (sink_) {
      sink_->write(make());
      sink_->finish();
      sink_->stage(commit);
    }
  }
  void write(const auto& make) const {
    feeds::Commit alone;
    stage(make, alone);
    alone.apply();
  }

 private:
  std::unique_ptr<feeds::ByteSink> sink_;
};

}  // namespace tapeline::cli
