#include "feeds/io/sorter/spill_file.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

std::string_view remedy_for(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "Free some space, or name a directory with more room with <<temp-dir>>.";
    case EMFILE:
      return "Raise the limit on open files (ulimit -n), so that one can be made in <<temp-dir>>.";
    default:
      return "Name a directory that can be written to with <<temp-dir>>.";
  }
}

}  // namespace

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

std::uint64_t SpillFile::allocate(std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  if (descriptor_ < 0) {
    open();
  }
  return std::exchange(size_, size_ + size);
}

void SpillFile::open() {
  descriptor_ = ::open(directory_.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor_ >= 0) {
    return;
  }
  // Not every file system has O_TMPFILE.
  std::string name = directory_ / "tapeline-sort-XXXXXX";
  descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) {
    fail("create", errno);
  }
  ::unlink(name.c_str());
}

void SpillFile::write(std::uint64_t offset, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(offset + done));
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (count == 0 || errno != EINTR) {
      fail("write", count == 0 ? ENOSPC : errno);
    }
  }
  written_.fetch_add(bytes.size(), std::memory_order_relaxed);
}

void SpillFile::read(std::uint64_t offset, std::span<char> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pread(descriptor_, bytes.data() + done, bytes.size() - done,
                                  static_cast<off_t>(offset + done));
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (count == 0 || errno != EINTR) {
      fail("read back", count == 0 ? EIO : errno);
    }
  }
}

void SpillFile::discard(std::uint64_t offset, std::uint64_t size) const noexcept {
  ::fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(size));
}

void SpillFile::fail(std::string_view action, int error) const {
  throw FeedError{directory_.string(),
                  fmt::format("cannot {} a temporary file: {}. {}", action,
                              std::generic_category().message(error), remedy_for(error))};
}

}  // namespace tapeline::feeds
