#pragma once

#include <optional>
#include <string>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/outputs/nats/options.hpp"

namespace tapeline::feeds::nats {

/// A reader's hold on the file that keeps its position. The next position is written beside it, and
/// that file is made at once: it proves that the folder can be written, shuts out a second reader,
/// and is left as a sign by a run that does not reach its end.
class PositionFile {
 public:
  /// Throws FeedError.
  explicit PositionFile(const std::string& path);
  PositionFile(const PositionFile&) = delete;
  PositionFile& operator=(const PositionFile&) = delete;
  ~PositionFile();

  [[nodiscard]] const std::optional<Position>& saved() const noexcept { return saved_; }
  [[nodiscard]] bool was_abandoned() const noexcept { return was_abandoned_; }
  /// Trades have been read, so the sign must stay until save_position().
  void keep_sign() noexcept { keeps_sign_ = true; }

 private:
  std::string sign_path_;
  std::optional<Position> saved_;
  bool was_abandoned_;
  bool keeps_sign_;
  Descriptor sign_;
};

}  // namespace tapeline::feeds::nats
