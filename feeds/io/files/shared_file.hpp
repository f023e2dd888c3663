#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/files/temporary_file.hpp"

namespace tapeline::feeds {

/// Shared memory that one process writes and others of its user or of one group read. The writer
/// holds a lock on it, which the kernel gives up however that process ends. Failures throw
/// FeedError.
class SharedFile {
 public:
  /// The writer's lock ends here, so that readers can lock what lies beyond.
  static constexpr std::uint64_t writers_extent = std::uint64_t{1} << 60U;

  /// Is given the first page of a dead writer's file, and leaves that of the new one.
  using Inherit = void (*)(std::span<std::byte> first_page);

  /// Zeroed and of mode 0600, in place of any that a dead writer left. Null if a live one has the
  /// name. It is removed when this dies. With a `group`, it is of that group and of mode 0640.
  [[nodiscard]] static std::unique_ptr<SharedFile> create(std::string_view name, std::size_t size,
                                                          Inherit inherit = nullptr,
                                                          std::optional<std::uint32_t> group = {});
  /// Read-only. Null unless a live writer has made it. It must be this user's or root's, or have
  /// been shared with one of this process's groups by a member.
  [[nodiscard]] static std::unique_ptr<SharedFile> open(std::string_view name);
  /// The rest of each name that begins with `prefix`, in order.
  [[nodiscard]] static std::vector<std::string> names_after(std::string_view prefix);

  SharedFile(std::string path, Descriptor file, std::size_t size, bool writes);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  /// Takes the memory for `size` bytes. Touching any others could find none left.
  void reserve(std::size_t size, std::size_t from = 0) const;
  /// It makes a system call.
  [[nodiscard]] bool has_writer() const noexcept;
  /// A reader's own locks. The sizes are above 0.
  void hold(std::uint64_t from, std::uint64_t size) const;
  void release(std::uint64_t from, std::uint64_t size) const noexcept;
  /// Where one of those begins, if any other open file has one that reaches into this range.
  [[nodiscard]] std::optional<std::uint64_t> reader_within(std::uint64_t from,
                                                           std::uint64_t size) const noexcept;
  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] const std::string& path() const noexcept { return path_; }

 private:
  std::string path_;
  Descriptor file_;
  std::span<std::byte> bytes_;
  std::unique_ptr<RemovedAtExit> name_;  // After the file, so that it goes while it is still ours.
};

/// The id of a Unix group, by its name or its number.
[[nodiscard]] std::optional<std::uint32_t> group_named(const std::string& name);

}  // namespace tapeline::feeds
