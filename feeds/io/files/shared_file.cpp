#include "feeds/io/files/shared_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

using FileStatus = struct stat;
using Lock = struct flock;

constexpr std::string_view folder = "/dev/shm/";
constexpr int usual_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
constexpr mode_t own_mode = S_IRUSR | S_IWUSR;
constexpr mode_t group_mode = own_mode | S_IRGRP;

// Locks of this kind belong to an open file, and can be asked about without being taken. A writer
// locks the whole file. One that is about to replace a dead writer's takes only its first byte, so
// that no reader takes the dead one for alive.
enum class Extent : std::uint8_t { first_byte, whole_file };

Lock lock_of(short type, std::uint64_t from, std::uint64_t size) noexcept {
  Lock lock{};
  lock.l_type = type;
  lock.l_start = static_cast<off_t>(from);
  lock.l_len = static_cast<off_t>(size);
  return lock;
}

bool set(const Descriptor& file, const Lock& lock) noexcept {
  return ::fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

/// Where another's lock begins that this one would conflict with.
std::optional<std::uint64_t> rival_of(const Descriptor& file, Lock lock) noexcept {
  const bool has_one = ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  return has_one ? std::optional(static_cast<std::uint64_t>(lock.l_start)) : std::nullopt;
}

bool try_lock(const Descriptor& file, Extent extent) noexcept {
  return set(file,
             lock_of(F_WRLCK, 0, extent == Extent::first_byte ? 1 : SharedFile::writers_extent));
}

// Any reader can take a read lock, which must not pass for a writer's.
bool is_locked(const Descriptor& file) noexcept {
  return rival_of(file, lock_of(F_RDLCK, 1, 1)).has_value();
}

FileStatus status_of(const Descriptor& file, const std::string& path, std::string_view action) {
  FileStatus status{};
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) {
    throw file_error(path, action, errno);
  }
  return status;
}

// Anyone can make a file there, and so could publish trades of their own.
bool is_ours(const FileStatus& status) noexcept {
  return S_ISREG(status.st_mode) && (status.st_uid == ::geteuid() || status.st_uid == 0);
}

// Only root and a group's members can give a file to it.
bool is_of_our_group(const FileStatus& status) noexcept {
  return S_ISREG(status.st_mode) && (status.st_mode & ALLPERMS) == group_mode &&
         (status.st_gid == ::getegid() || ::group_member(status.st_gid) != 0);
}

FileStatus status_of_own(const Descriptor& file, const std::string& path) {
  const FileStatus status = status_of(file, path, "write");
  if (!is_ours(status)) {
    throw FeedError(path,
                    "this belongs to another user. Run as that user, or choose another name.");
  }
  return status;
}

FeedError not_shared(const std::string& path) {
  return FeedError{path,
                   "this belongs to another user, who has not shared it with a group of yours. Run "
                   "as that user, or publish it with ,group=GROUP and join that group."};
}

bool is_absent_or_empty(const std::string& path) noexcept {
  FileStatus status{};
  return ::lstat(path.c_str(), &status) == 0 ? S_ISREG(status.st_mode) && status.st_size == 0
                                             : errno == ENOENT;
}

void set_readers(const Descriptor& file, const std::string& path,
                 std::optional<std::uint32_t> group) {
  if (group && ::fchown(file.get(), static_cast<uid_t>(-1), *group) != 0) {
    const std::string cause = std::generic_category().message(errno);
    ::unlink(path.c_str());
    throw FeedError(path, fmt::format("cannot give it to group {}: {}. Run as a member of that "
                                      "group, or name another with ,group=.",
                                      *group, cause));
  }
  if (::fchmod(file.get(), group ? group_mode : own_mode) != 0) {
    throw file_error(path, "write", errno);
  }
}

void set_up(const Descriptor& file, const std::string& path, std::size_t size,
            std::optional<std::uint32_t> group) {
  set_readers(file, path, group);
  if (!try_lock(file, Extent::whole_file) ||
      ::ftruncate(file.get(), static_cast<off_t>(size)) != 0) {
    throw file_error(path, "write", errno);
  }
}

// A dead writer's readers may still be in its memory, so that is never used again. The new file
// takes its name in one step, so that a kill at any moment leaves one or the other.
Descriptor replace(const Descriptor& dead, std::string_view name, std::size_t size,
                   SharedFile::Inherit inherit, std::optional<std::uint32_t> group) {
  const std::string path = fmt::format("{}{}", folder, name);
  const std::string next = fmt::format("{}next.{}", folder, name);
  ::unlink(next.c_str());
  Descriptor file(::open(next.c_str(), O_RDWR | O_CREAT | O_EXCL | usual_flags, own_mode));
  static_cast<void>(status_of_own(file, next));
  std::array<std::byte, 4096> page{};
  if (inherit != nullptr) {
    if (::pread(dead.get(), page.data(), page.size(), 0) < 0) {
      throw file_error(path, "read", errno);
    }
    inherit(page);
  }
  set_up(file, next, size, group);
  if (::pwrite(file.get(), page.data(), std::min(page.size(), size), 0) < 0 ||
      ::rename(next.c_str(), path.c_str()) != 0) {
    throw file_error(path, "write", errno);
  }
  return file;
}

}  // namespace

std::unique_ptr<SharedFile> SharedFile::create(std::string_view name, std::size_t size,
                                               Inherit inherit,
                                               std::optional<std::uint32_t> group) {
  const std::string path = std::string(folder).append(name);
  for (;;) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | usual_flags, own_mode));
    static_cast<void>(status_of_own(file, path));
    if (!try_lock(file, Extent::first_byte)) {
      return nullptr;
    }
    const FileStatus status = status_of_own(file, path);
    if (status.st_nlink == 0) {
      continue;  // Another writer has replaced it or removed it since it was opened.
    }
    if (status.st_size == 0) {
      set_up(file, path, size, group);
    } else {
      file = replace(file, name, size, inherit, group);
    }
    return std::make_unique<SharedFile>(path, std::move(file), size, true);
  }
}

std::unique_ptr<SharedFile> SharedFile::open(std::string_view name) {
  const std::string path = std::string(folder).append(name);
  // A writer gives it a size only once its readers may open it.
  if (is_absent_or_empty(path)) {
    return nullptr;
  }
  Descriptor file(::open(path.c_str(), O_RDONLY | usual_flags));
  if (!file.is_open() && (errno == ENOENT || errno == EACCES)) {
    if (errno == ENOENT || is_absent_or_empty(path)) {
      return nullptr;
    }
    throw not_shared(path);
  }
  const FileStatus status = status_of(file, path, "read");
  if (!is_ours(status) && !is_of_our_group(status)) {
    throw not_shared(path);
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  return size > 0 && is_locked(file)
             ? std::make_unique<SharedFile>(path, std::move(file), size, false)
             : nullptr;
}

std::vector<std::string> SharedFile::names_after(std::string_view prefix) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (const std::string name = entry.path().filename(); name.starts_with(prefix)) {
      names.push_back(name.substr(prefix.size()));
    }
  }
  std::ranges::sort(names);
  return names;
}

SharedFile::SharedFile(std::string path, Descriptor file, std::size_t size, bool writes)
    : path_(std::move(path)),
      file_(std::move(file)),
      name_(writes ? std::make_unique<RemovedAtExit>(path_) : nullptr) {
  void* const memory = ::mmap(nullptr, size, writes ? PROT_READ | PROT_WRITE : PROT_READ,
                              MAP_SHARED, file_.get(), 0);
  if (memory == MAP_FAILED) {
    throw file_error(path_, "map", errno);
  }
  bytes_ = {static_cast<std::byte*>(memory), size};
}

SharedFile::~SharedFile() { ::munmap(bytes_.data(), bytes_.size()); }

void SharedFile::reserve(std::size_t size, std::size_t from) const {
  if (const int error =
          ::posix_fallocate(file_.get(), static_cast<off_t>(from), static_cast<off_t>(size));
      error != 0) {
    throw FeedError(path_,
                    fmt::format("cannot take {} MiB: {}. Enlarge {}, or lower ,capacity=.",
                                (size >> 20U) + 1, std::generic_category().message(error), folder));
  }
}

bool SharedFile::has_writer() const noexcept { return is_locked(file_); }

void SharedFile::hold(std::uint64_t from, std::uint64_t size) const {
  if (!set(file_, lock_of(F_RDLCK, from, size))) {
    throw file_error(path_, "lock", errno);
  }
}

void SharedFile::release(std::uint64_t from, std::uint64_t size) const noexcept {
  set(file_, lock_of(F_UNLCK, from, size));
}

std::optional<std::uint64_t> SharedFile::reader_within(std::uint64_t from,
                                                       std::uint64_t size) const noexcept {
  return rival_of(file_, lock_of(F_WRLCK, from, size));
}

std::optional<std::uint32_t> group_named(const std::string& name) {
  // A group's entry lists all of its members.
  std::vector<char> texts(std::size_t{1} << 20U);
  group entry{};
  group* found = nullptr;
  if (::getgrnam_r(name.c_str(), &entry, texts.data(), texts.size(), &found) == 0 &&
      found != nullptr) {
    return entry.gr_gid;
  }
  const std::string_view digits = name;
  std::uint32_t id = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), id);
  const bool is_id = error == std::errc() && end == digits.end() && id != static_cast<gid_t>(-1);
  return is_id ? std::optional(id) : std::nullopt;
}

}  // namespace tapeline::feeds
