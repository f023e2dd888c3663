#include "feeds/io/files/temporary_file.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>

namespace tapeline::feeds {
namespace {

// The names are in static memory, so that a signal handler can read them with no lock.
struct Slot {
  std::atomic<bool> taken{false};
  std::atomic<bool> named{false};
  std::array<char, PATH_MAX> path{};
};
// A region may have files for each of 1,024 channels, and a commit takes a second name for each.
constinit std::array<Slot, 8192> slots;

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

std::size_t register_name(const std::string& path) {
  if (path.size() >= PATH_MAX) {
    fail(ENAMETOOLONG);
  }
  for (std::size_t index = 0; index < slots.size(); ++index) {
    Slot& slot = slots[index];
    if (!slot.taken.exchange(true)) {
      slot.path[path.copy(slot.path.data(), path.size())] = '\0';
      slot.named = true;
      return index;
    }
  }
  fail(EMFILE);
}

}  // namespace

RemovedAtExit::RemovedAtExit(const std::string& path) : slot_(register_name(path)) {}

RemovedAtExit::~RemovedAtExit() {
  if (slots[slot_].named) {
    ::unlink(path());
  }
  keep();
  slots[slot_].taken = false;
}

const char* RemovedAtExit::path() const noexcept { return slots[slot_].path.data(); }

void RemovedAtExit::keep() const noexcept { slots[slot_].named = false; }

std::string hidden_name_in(const std::filesystem::path& directory) {
  std::random_device random;
  return directory / fmt::format(".tapeline-{:08x}{:08x}", random(), random());
}

// The name is registered before the file has it, so there is no moment at which a signal leaves it.
TemporaryFile::TemporaryFile(const std::filesystem::path& directory)
    : name_(hidden_name_in(directory)),
      file_(::open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)) {
  // NFS and a few other file systems have no O_TMPFILE.
  if (!file_.is_open() && errno == EOPNOTSUPP) {
    file_ = Descriptor(::open(name_.path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    is_named_ = true;
  }
  if (!file_.is_open()) {
    name_.keep();
    fail(errno);
  }
}

// A close is what asks, and closing a copy leaves the file open.
void TemporaryFile::flush() const {
  if (Descriptor copy(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)); !copy.close()) {
    fail(errno);
  }
}

const char* TemporaryFile::path() {
  if (!is_named_ && ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file_.get()).c_str(),
                             AT_FDCWD, name_.path(), AT_SYMLINK_FOLLOW) != 0) {
    fail(errno);
  }
  is_named_ = true;
  return name_.path();
}

void TemporaryFile::rename_to(const std::filesystem::path& target) {
  if (std::rename(path(), target.c_str()) != 0) {
    fail(errno);
  }
  name_.keep();
}

void remove_temporary_files() noexcept {
  for (const Slot& slot : slots) {
    if (slot.named) {
      ::unlink(slot.path.data());
    }
  }
}

}  // namespace tapeline::feeds
