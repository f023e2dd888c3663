#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>

#include <tapeline/feeds/detail/sinks/temporary_file.hpp>

namespace tapeline::feeds {
namespace {

// The names are in static memory, so that a signal handler can read them with no lock.
struct Slot {
  std::atomic<bool> taken{false};
  std::atomic<bool> named{false};
  std::array<char, PATH_MAX> path{};
};
constinit std::array<Slot, 4096> slots;  // A region may have a file for each of 1,024 channels.

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

std::string new_name_in(const std::filesystem::path& directory) {
  std::random_device random;
  return directory / fmt::format(".tapeline-{:08x}{:08x}", random(), random());
}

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

// The name is registered before the file exists, so there is no moment at which a signal leaves it.
TemporaryFile::TemporaryFile(const std::filesystem::path& directory)
    : name_(new_name_in(directory)),
      file_(::open(path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!file_.is_open()) {
    name_.keep();
    fail(errno);
  }
}

void TemporaryFile::rename_to(const std::filesystem::path& target) {
  if (!file_.close() || std::rename(path(), target.c_str()) != 0) {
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
