// A request is one packet, "resize REGION WIDTH". The answer is "refused MESSAGE", or
// "resized OLD_WIDTH NANOSECONDS" followed by a note on each further line.

#include <array>
#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <tapeline/engine/control.hpp>
#include <tapeline/pinning/errors.hpp>

#include "engine/run/control_server.hpp"

namespace tapeline::engine {
namespace {

using feeds::Descriptor;

std::string last_error() { return std::generic_category().message(errno); }

/// The folder of this user's sockets, held open so that what was checked is what is used.
class Folder {
 public:
  Folder() {
    const char* const runtime = std::getenv("XDG_RUNTIME_DIR");
    path_ = runtime != nullptr && *runtime == '/' ? fmt::format("{}/tapeline", runtime)
                                                  : fmt::format("/tmp/tapeline-{}", ::geteuid());
    ::mkdir(path_.c_str(), S_IRWXU);
    folder_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (!folder_.is_open() || ::fstat(folder_.get(), &status) != 0) {
      throw ControlError(
          fmt::format("{}: {}. Set XDG_RUNTIME_DIR to a folder of your own.", path_, last_error()));
    }
    if (status.st_uid != ::geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
      throw ControlError(fmt::format(
          "{}: others can use this folder. Remove it, or set XDG_RUNTIME_DIR to one of your own.",
          path_));
    }
  }

  [[nodiscard]] int descriptor() const noexcept { return folder_.get(); }
  [[nodiscard]] std::string path_of(const std::string& job) const {
    return fmt::format("{}/{}.sock", path_, job);
  }

  /// Calls bind() or connect(). Through the descriptor, a path of any length fits an address.
  bool reach(const auto& call, int socket, const std::string& job) const {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    fmt::format("/proc/self/fd/{}/{}.sock", folder_.get(), job)
        .copy(&address.sun_path[0], sizeof(address.sun_path) - 1);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): how sockets take an address
    return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
  }

 private:
  std::string path_;
  Descriptor folder_;
};

Descriptor new_socket() { return Descriptor(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)); }

bool is_this_user(int socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == ::geteuid();
}

void send_text(int socket, const std::string& text) {
  ::send(socket, text.data(), text.size(), MSG_NOSIGNAL);
}

/// Empty if the other side has gone.
std::string receive_text(int socket) {
  std::string text(std::size_t{64} << 10U, '\0');
  ssize_t size = -1;
  for (errno = EINTR; size < 0 && errno == EINTR;) {
    size = ::recv(socket, text.data(), text.size(), 0);
  }
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return text;
}

}  // namespace

ControlServer::ControlServer(const std::string& job_name, Resize resize)
    : resize_(std::move(resize)), listener_(new_socket()) {
  const Folder folder;
  const std::string path = folder.path_of(job_name);
  ::flock(folder.descriptor(), LOCK_EX);  // Two jobs may start at once.
  if (folder.reach(::connect, new_socket().get(), job_name)) {
    throw ControlError(
        fmt::format("another job named '{}' is running. Give this one <<name>>.", job_name));
  }
  ::unlink(path.c_str());  // One that was killed leaves its socket.
  socket_file_.emplace(path);
  constexpr int waiting_clients = 16;
  if (!folder.reach(::bind, listener_.get(), job_name) ||
      ::chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0 ||
      ::listen(listener_.get(), waiting_clients) != 0) {
    throw ControlError(
        fmt::format("{}: {}. Set XDG_RUNTIME_DIR to another folder.", path, last_error()));
  }
  thread_ = std::thread([this] { serve(); });
}

// The name goes first, or it might by then be that of the next job's socket.
ControlServer::~ControlServer() {
  socket_file_.reset();
  ::shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void ControlServer::serve() const {
  for (;;) {
    const Descriptor client(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client.is_open() && is_this_user(client.get())) {
      answer(client.get());
    } else if (!client.is_open() && errno == EINVAL) {
      return;  // It was shut down.
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

void ControlServer::answer(int client) const {
  const timeval patience{.tv_sec = 1, .tv_usec = 0};
  ::setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  std::istringstream request(receive_text(client));
  std::string verb;
  std::string region;
  std::size_t width = 0;
  try {
    if (!(request >> verb >> region >> width) || verb != "resize") {
      throw ResizeError("the job does not know this request. Use the tapeline that runs it.");
    }
    const ResizeReport report = resize_(region, width);
    send_text(client, fmt::format("resized {} {}\n{}", report.old_width, report.pause.count(),
                                  fmt::join(report.notes, "\n")));
  } catch (const std::exception& error) {
    send_text(client, fmt::format("refused {}", error.what()));
  }
}

ResizeReport request_resize(const std::string& job_name, const std::string& region,
                            std::size_t width) {
  const Folder folder;
  const Descriptor socket = new_socket();
  if (!folder.reach(::connect, socket.get(), job_name) || !is_this_user(socket.get())) {
    throw ControlError(
        fmt::format("no job of yours named '{}' is running: nothing answers at {}. Give the name "
                    "from its [job] or <<name>>; only a job with a region listens.",
                    job_name, folder.path_of(job_name)));
  }
  send_text(socket.get(), fmt::format("resize {} {}", region, width));
  const std::string text = receive_text(socket.get());
  if (constexpr std::string_view refused = "refused "; text.starts_with(refused)) {
    throw ResizeError(text.substr(refused.size()));
  }
  std::istringstream answer(text);
  std::string verb;
  std::int64_t pause = 0;
  ResizeReport report;
  if (!(answer >> verb >> report.old_width >> pause)) {
    throw ControlError(fmt::format("the job '{}' ended before it answered.", job_name));
  }
  report.pause = std::chrono::nanoseconds(pause);
  for (std::string note; std::getline(answer >> std::ws, note);) {
    report.notes.push_back(note);
  }
  return report;
}

}  // namespace tapeline::engine
