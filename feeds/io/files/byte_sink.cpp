#include "feeds/io/files/byte_sink.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "feeds/io/files/commit.hpp"
#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/files/links.hpp"
#include "feeds/io/files/temporary_file.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

namespace fs = std::filesystem;

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      // An inherited pipe may have been left non-blocking.
      pollfd request{.fd = descriptor, .events = POLLOUT, .revents = 0};
      ::poll(&request, 1, -1);
    } else if (errno == EPIPE && descriptor == STDOUT_FILENO) {
      throw OutputClosed();
    } else if (errno != EINTR) {
      throw file_error(name, "write", errno);
    }
  }
}

/// Writes what a pipe takes at once, and so never blocks. A reader that is given up on has whole
/// lines, if the bytes have any.
void write_unless_stalled(int descriptor, std::string_view bytes, std::string_view name,
                          const std::atomic<bool>& is_ending) {
  constexpr int longest_stall_ms = 5000;
  constexpr int wait_ms = 100;
  for (int stalled_ms = 0; !bytes.empty();) {
    if (pollfd request{.fd = descriptor, .events = POLLOUT, .revents = 0};
        ::poll(&request, 1, wait_ms) > 0) {
      const std::string_view room = bytes.substr(0, PIPE_BUF);
      const std::size_t size = std::min(room.rfind('\n'), room.size() - 1) + 1;
      write_all(descriptor, bytes.substr(0, size), name);
      bytes.remove_prefix(size);
      stalled_ms = 0;
    } else if (is_ending.load(std::memory_order_relaxed)) {
      stalled_ms += wait_ms;
    }
    if (stalled_ms >= longest_stall_ms) {
      throw FeedError(std::string(name),
                      "the run has ended, and its reader has taken nothing for 5 s. To wait for "
                      "it, add ,on_full=block.");
    }
  }
}

/// Appends all of `bytes` to a regular file, or none of them.
void append_whole(int descriptor, std::string_view bytes, std::string_view name, off_t& size) {
  try {
    write_all(descriptor, bytes, name);
  } catch (const FeedError&) {
    // Shrinking needs no room, so it works even on the full disk that failed the write.
    static_cast<void>(::ftruncate(descriptor, size) == 0 &&
                      ::lseek(descriptor, size, SEEK_SET) >= 0);
    throw;
  }
  size += std::ssize(bytes);
}

class Nowhere final : public ByteSink {
 public:
  void write(std::string_view /*bytes*/) override {}
  [[nodiscard]] bool is_private() const noexcept override { return true; }
};

/// An output whose reader may have each byte as soon as it is written.
class PublicOutput : public ByteSink {
 public:
  explicit PublicOutput(const std::atomic<bool>* is_ending) noexcept : is_ending_(is_ending) {}

  void rewind() final {
    if (has_bytes_) {
      throw std::logic_error("an output cannot start again once its bytes may have been read");
    }
  }

 protected:
  void note_bytes(std::string_view bytes) noexcept { has_bytes_ = has_bytes_ || !bytes.empty(); }
  void publish(int descriptor, std::string_view bytes, std::string_view name) {
    note_bytes(bytes);
    if (is_ending_ != nullptr) {
      write_unless_stalled(descriptor, bytes, name, *is_ending_);
    } else {
      write_all(descriptor, bytes, name);
    }
  }

  [[nodiscard]] bool has_bytes() const noexcept { return has_bytes_; }

 private:
  const std::atomic<bool>* is_ending_;
  bool has_bytes_ = false;
};

class StandardOutput final : public PublicOutput {
 public:
  using PublicOutput::PublicOutput;

  void write(std::string_view bytes) override { publish(STDOUT_FILENO, bytes, "standard output"); }
};

/// A device, a named pipe or an inherited descriptor: a rename would replace it, not write to it.
class DirectOutput : public PublicOutput {
 public:
  DirectOutput(std::string path, int flags, const std::atomic<bool>* is_ending = nullptr)
      : PublicOutput(is_ending),
        path_(std::move(path)),
        file_(::open(path_.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666)) {
    if (!file_.is_open()) {
      throw file_error(path_, "write", errno);
    }
  }
  void write(std::string_view bytes) override { publish(file_.get(), bytes, path_); }

 protected:
  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }

 private:
  std::string path_;
  Descriptor file_;
};

class FileInPlace final : public DirectOutput {
 public:
  FileInPlace(std::string path, bool is_claimed)
      : DirectOutput(std::move(path), is_claimed ? 0 : O_CREAT | O_EXCL) {}
  FileInPlace(const FileInPlace&) = delete;
  FileInPlace& operator=(const FileInPlace&) = delete;
  // Or it would stand in the way of the next try.
  ~FileInPlace() override {
    if (!has_bytes() && !is_finished_) {
      ::unlink(path().c_str());
    }
  }

  void write(std::string_view bytes) override {
    note_bytes(bytes);
    append_whole(descriptor(), bytes, path(), size_);
  }
  void finish() override { is_finished_ = true; }
  [[nodiscard]] bool can_retry() const noexcept override { return true; }

 private:
  off_t size_ = 0;
  bool is_finished_ = false;
};

class ReplacedFile final : public ByteSink {
 public:
  // Links are followed, so that it is the file that is replaced and not the link.
  explicit ReplacedFile(std::string path)
      : path_(std::move(path)), target_(follow_links(path_)), file_(target_.parent_path()) {
    struct stat earlier{};
    if (::stat(target_.c_str(), &earlier) == 0) {
      if (::access(target_.c_str(), W_OK) != 0) {
        throw file_error(path_, "write", errno);
      }
      ::fchmod(file_.descriptor(), earlier.st_mode & ACCESSPERMS);
    }
  }

  void write(std::string_view bytes) override {
    append_whole(file_.descriptor(), bytes, path_, size_);
  }
  [[nodiscard]] bool can_retry() const noexcept override { return true; }
  void finish() override {
    try {
      file_.flush();
    } catch (const std::system_error& error) {
      throw file_error(path_, "write", error.code().value());
    }
  }
  [[nodiscard]] bool is_private() const noexcept override { return true; }
  void rewind() override {
    size_ = 0;
    if (::ftruncate(file_.descriptor(), 0) != 0 || ::lseek(file_.descriptor(), 0, SEEK_SET) != 0) {
      throw file_error(path_, "write", errno);
    }
  }
  void stage(Commit& commit) override { commit.replace(file_, target_, path_); }

 private:
  std::string path_;
  fs::path target_;
  TemporaryFile file_;
  off_t size_ = 0;
};

}  // namespace

void ByteSink::commit() {
  Commit alone;
  stage(alone);
  alone.apply();
}

std::unique_ptr<ByteSink> open_in_place(const std::string& path, bool is_claimed) {
  return std::make_unique<FileInPlace>(path, is_claimed);
}

std::unique_ptr<ByteSink> open_output(const std::string& path, const std::atomic<bool>* is_ending) {
  if (path == "null:") {
    return std::make_unique<Nowhere>();
  }
  if (path == "-" || descriptor_named(path) == STDOUT_FILENO) {
    return std::make_unique<StandardOutput>(is_ending);
  }
  try {
    const fs::file_status status = fs::status(path);
    if ((fs::exists(status) && !fs::is_regular_file(status)) ||
        follow_links(path).native().starts_with("/proc/")) {
      return std::make_unique<DirectOutput>(
          path, O_APPEND | (is_ending != nullptr ? O_NONBLOCK : 0), is_ending);
    }
    return std::make_unique<ReplacedFile>(path);
  } catch (const std::system_error& error) {
    throw file_error(path, "write", error.code().value());
  }
}

}  // namespace tapeline::feeds
