#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tapeline/feeds/detail/bytes/descriptor.hpp>
#include <tapeline/feeds/detail/bytes/links.hpp>
#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/sinks/byte_sink.hpp>
#include <tapeline/feeds/detail/sinks/temporary_file.hpp>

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

class Nowhere final : public ByteSink {
 public:
  void write(std::string_view /*bytes*/) override {}
};

class StandardOutput final : public ByteSink {
 public:
  void write(std::string_view bytes) override {
    write_all(STDOUT_FILENO, bytes, "standard output");
  }
};

/// A device, a named pipe or an inherited descriptor: a rename would replace it, not write to it.
class DirectOutput final : public ByteSink {
 public:
  explicit DirectOutput(std::string path)
      : path_(std::move(path)), file_(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)) {
    if (!file_.is_open()) {
      throw file_error(path_, "write", errno);
    }
  }
  void write(std::string_view bytes) override { write_all(file_.get(), bytes, path_); }

 private:
  std::string path_;
  Descriptor file_;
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

  void write(std::string_view bytes) override { write_all(file_.descriptor(), bytes, path_); }
  void commit() override {
    try {
      file_.rename_to(target_);
    } catch (const std::system_error& error) {
      throw file_error(path_, "write", error.code().value());
    }
  }

 private:
  std::string path_;
  fs::path target_;
  TemporaryFile file_;
};

}  // namespace

std::unique_ptr<ByteSink> open_output(const std::string& path) {
  if (path == "null:") {
    return std::make_unique<Nowhere>();
  }
  if (path == "-" || descriptor_named(path) == STDOUT_FILENO) {
    return std::make_unique<StandardOutput>();
  }
  try {
    const fs::file_status status = fs::status(path);
    if ((fs::exists(status) && !fs::is_regular_file(status)) ||
        follow_links(path).native().starts_with("/proc/")) {
      return std::make_unique<DirectOutput>(path);
    }
    return std::make_unique<ReplacedFile>(path);
  } catch (const std::system_error& error) {
    throw file_error(path, "write", error.code().value());
  }
}

}  // namespace tapeline::feeds
