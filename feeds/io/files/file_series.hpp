#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/files/rotation.hpp"

namespace tapeline::feeds {

struct SeriesOptions {
  std::string name;  ///< With {date}, {n} or both.
  Compression compression = Compression::none;
  RotationOptions rotation{};
};

/// The files of one recording, each of which is new and is written in place. It opens a file when
/// it is asked to or is given bytes, and only after the one before is whole. Failures throw
/// FeedError.
class FileSeries final : public ByteSink {
 public:
  /// It opens its first file, unless the first record is to give that its date.
  explicit FileSeries(SeriesOptions options);

  void write(std::string_view bytes) override;
  void finish() override;
  [[nodiscard]] bool can_retry() const noexcept override { return !file_ || file_->can_retry(); }

  /// Does nothing if a file is open.
  void open();
  /// Before records join a batch, which would otherwise go to a file of some later date.
  void open_for_records() {
    open();
    rotation_.count_records();
  }
  /// If the next file is due and one is open, calls `end_file` for its last bytes, closes it and
  /// returns why. A step that fails leaves the rotation due.
  Rotation::Cause close_if_due(const auto& end_file) {
    const Rotation::Cause cause = is_open() ? rotation_.due() : Rotation::Cause::none;
    if (cause != Rotation::Cause::none) {
      end_file();
    }
    if (rotation_.due() != Rotation::Cause::none) {
      close();
    }
    return cause;
  }

  [[nodiscard]] bool is_open() const noexcept { return file_ != nullptr; }
  /// Of the open file, as it is stored.
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] Rotation& rotation() noexcept { return rotation_; }

 private:
  void close();

  std::string name_;
  Compression compression_;
  Rotation rotation_;
  std::string pattern_;     // The last file's, with its date.
  std::size_t number_ = 0;  // It is not used again, even if that file has been moved away.
  std::uint64_t size_ = 0;
  std::unique_ptr<ByteSink> file_;
};

}  // namespace tapeline::feeds
