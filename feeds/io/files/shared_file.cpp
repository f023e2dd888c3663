#include "feeds/io/files/shared_file.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

using FileStatus = struct stat;
using Lock = struct flock;

constexpr std::string_view folder = "/dev/shm/";
constexpr int usual_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

// Locks of this kind belong to an open file, and can be asked about without being taken.
Lock whole_file() noexcept {
  Lock lock{};
  lock.l_type = F_WRLCK;
  return lock;
}

bool try_lock(const Descriptor& file) noexcept {
  const Lock lock = whole_file();
  return ::fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

bool is_locked(const Descriptor& file) noexcept {
  Lock lock = whole_file();
  return ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// Anyone can make a file there, and so could publish trades of their own.
FileStatus status_of_own(const Descriptor& file, const std::string& path, std::string_view action) {
  FileStatus status{};
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) {
    throw file_error(path, action, errno);
  }
  if (!S_ISREG(status.st_mode) || (status.st_uid != ::geteuid() && status.st_uid != 0)) {
    throw FeedError(path,
                    "this belongs to another user. Run as that user, or choose another name.");
  }
  return status;
}

}  // namespace

std::unique_ptr<SharedFile> SharedFile::create(std::string_view name, std::size_t size,
                                               std::span<std::byte> left) {
  const std::string path = std::string(folder).append(name);
  for (;;) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | usual_flags, S_IRUSR | S_IWUSR));
    static_cast<void>(status_of_own(file, path, "write"));
    if (!try_lock(file)) {
      return nullptr;
    }
    const FileStatus status = status_of_own(file, path, "write");
    if (status.st_nlink > 0 && status.st_size == 0) {
      if (::fchmod(file.get(), S_IRUSR | S_IWUSR) != 0 ||
          ::ftruncate(file.get(), static_cast<off_t>(size)) != 0) {
        throw file_error(path, "write", errno);
      }
      return std::make_unique<SharedFile>(path, std::move(file), size, true);
    }
    if (::pread(file.get(), left.data(), left.size(), 0) < 0) {
      throw file_error(path, "read", errno);
    }
    // A dead writer's readers may still be in its memory, so that is never used again.
    if (status.st_nlink > 0 && ::unlink(path.c_str()) != 0) {
      throw file_error(path, "write", errno);
    }
  }
}

std::unique_ptr<SharedFile> SharedFile::open(std::string_view name) {
  const std::string path = std::string(folder).append(name);
  Descriptor file(::open(path.c_str(), O_RDONLY | usual_flags));
  if (!file.is_open() && errno == ENOENT) {
    return nullptr;
  }
  const auto size = static_cast<std::size_t>(status_of_own(file, path, "read").st_size);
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

}  // namespace tapeline::feeds
