#include <algorithm>
#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

using FileStatus = struct stat;

Descriptor open_for_reading(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe waits for its writer.
  Descriptor file(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file.is_open()) {
    throw file_error(input_name(path), "open", errno);
  }
  return file;
}

FileStatus status_of(const Descriptor& file, const std::string& path) {
  FileStatus status{};
  if (::fstat(file.get(), &status) != 0) {
    throw file_error(input_name(path), "open", errno);
  }
  return status;
}

/// Tells a file from a deleted one whose inode number it was given. 0 if the system cannot say.
long generation_of(const Descriptor& file) noexcept {
  long generation = 0;
  return ::ioctl(file.get(), FS_IOC_GETVERSION, &generation) == 0 ? generation : 0;
}

void add_to(std::atomic<std::uint64_t>* progress, ssize_t size) noexcept {
  if (progress != nullptr) {
    progress->fetch_add(static_cast<std::uint64_t>(size), std::memory_order_relaxed);
  }
}

// It never moves the descriptor's offset, so standard input starts at the same byte every time.
class RegularFile final : public ByteStream {
 public:
  RegularFile(std::string path, Descriptor file, const FileStatus& status, Hold hold,
              std::atomic<std::uint64_t>* progress)
      : path_(std::move(path)),
        file_(std::move(file)),
        seen_(status),
        generation_(hold == Hold::reopen ? generation_of(file_) : 0),
        start_(::lseek(file_.get(), 0, SEEK_CUR)),
        offset_(start_),
        hold_(hold),
        progress_(progress) {
    let_go();
  }

  Read read(std::span<char> buffer) override {
    if (!file_.is_open()) {
      reopen();
    }
    const ssize_t size =
        TEMP_FAILURE_RETRY(::pread(file_.get(), buffer.data(), buffer.size(), offset_));
    if (size < 0) {
      throw file_error(input_name(path_), fmt::format("read byte {}", offset_), errno);
    }
    if (size == 0 && offset_ < seen_.st_size) {
      throw changed("shrank");
    }
    offset_ += size;
    add_to(progress_, size);
    let_go();
    return {static_cast<std::size_t>(size), size == 0 ? Flow::end : Flow::data};
  }
  [[nodiscard]] bool seek(std::uint64_t offset) noexcept override {
    offset_ = start_ + static_cast<off_t>(offset);
    return true;
  }

 private:
  void let_go() noexcept {
    if (hold_ == Hold::reopen) {
      file_.close();
    }
  }
  void reopen() {
    Descriptor file = open_for_reading(path_);
    const FileStatus now = status_of(file, path_);
    if (now.st_dev != seen_.st_dev || now.st_ino != seen_.st_ino ||
        generation_of(file) != generation_) {
      throw changed("was replaced");
    }
    if (now.st_size < seen_.st_size) {
      throw changed("shrank");
    }
    seen_ = now;
    file_ = std::move(file);
  }
  [[nodiscard]] FeedError changed(std::string_view how) const {
    return FeedError{
        input_name(path_), at_byte(static_cast<std::uint64_t>(offset_)),
        fmt::format("the file {} while it was being read. Run again once it is complete.", how)};
  }

  std::string path_;
  Descriptor file_;
  FileStatus seen_;
  long generation_;
  off_t start_;
  off_t offset_;
  Hold hold_;
  std::atomic<std::uint64_t>* progress_;
};

class Pipe final : public ByteStream {
 public:
  Pipe(std::string name, Descriptor pipe, std::atomic<std::uint64_t>* progress)
      : name_(std::move(name)), pipe_(std::move(pipe)), progress_(progress) {}

  Read read(std::span<char> buffer) override {
    // Asking first leaves the flags of a shared standard input alone, and tells a named pipe
    // that has had no writer yet from one that has ended.
    pollfd request{.fd = pipe_.get(), .events = POLLIN, .revents = 0};
    if (::poll(&request, 1, 0) <= 0) {
      return {0, Flow::wait};
    }
    const ssize_t size = ::read(pipe_.get(), buffer.data(), buffer.size());
    if (size >= 0) {
      add_to(progress_, size);
      return {static_cast<std::size_t>(size), size == 0 ? Flow::end : Flow::data};
    }
    if (errno == EAGAIN || errno == EINTR) {
      return {0, Flow::wait};
    }
    throw file_error(name_, "read", errno);
  }
  [[nodiscard]] int descriptor() const noexcept override { return pipe_.get(); }

 private:
  std::string name_;
  Descriptor pipe_;
  std::atomic<std::uint64_t>* progress_;
};

}  // namespace

std::size_t descriptor_budget() noexcept {
  // Half of what the standard streams, the outputs and the runner leave, as pipes cannot give way.
  constexpr rlim_t reserved = 24;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return (std::max(limit.rlim_cur, reserved) - reserved) / 2;
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

std::unique_ptr<ByteStream> open_file(const std::string& path, Hold hold,
                                      std::atomic<std::uint64_t>* progress) {
  Descriptor file = open_for_reading(path);
  const FileStatus status = status_of(file, path);
  if (S_ISDIR(status.st_mode)) {
    throw file_error(input_name(path), "read", EISDIR);
  }
  if (S_ISREG(status.st_mode)) {
    return std::make_unique<RegularFile>(path, std::move(file), status, hold, progress);
  }
  return std::make_unique<Pipe>(input_name(path), std::move(file), progress);
}

std::optional<std::uint64_t> size_of_file(const std::string& path) {
  // Nothing is opened, because a named pipe's writer would take that for its reader.
  const bool is_standard_input = path == "-";
  FileStatus status{};
  const int failed =
      is_standard_input ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status);
  if (failed != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  const off_t start = is_standard_input ? ::lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;
  return static_cast<std::uint64_t>(std::max<off_t>(status.st_size - start, 0));
}

}  // namespace tapeline::feeds
