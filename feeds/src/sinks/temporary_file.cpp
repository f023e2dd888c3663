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
constinit std::array<Slot, 64> slots;

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

std::size_t register_name(const std::filesystem::path& directory) {
  std::random_device random;
  const std::string path = directory / fmt::format(".tapeline-{:08x}{:08x}", random(), random());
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

void forget_name(std::size_t index) noexcept {
  slots[index].named = false;
  slots[index].taken = false;
}

}  // namespace

// The name is registered before the file exists, so there is no moment at which a signal leaves it.
TemporaryFile::TemporaryFile(const std::filesystem::path& directory)
    : slot_(register_name(directory)),
      file_(::open(slots[slot_].path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!file_.is_open()) {
    forget_name(slot_);
    fail(errno);
  }
}

TemporaryFile::~TemporaryFile() {
  if (slots[slot_].named) {
    ::unlink(slots[slot_].path.data());
  }
  forget_name(slot_);
}

void TemporaryFile::rename_to(const std::filesystem::path& target) {
  if (!file_.close() || std::rename(slots[slot_].path.data(), target.c_str()) != 0) {
    fail(errno);
  }
  slots[slot_].named = false;
}

void remove_temporary_files() noexcept {
  for (const Slot& slot : slots) {
    if (slot.named) {
      ::unlink(slot.path.data());
    }
  }
}

}  // namespace tapeline::feeds
