#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/nats/position_file.hpp"
#include "feeds/outputs/nats/reader.hpp"

namespace tapeline::feeds::nats {
namespace {

constexpr std::string_view first_word = "first";
constexpr std::string_view end_word = "-end";

std::string sign_of(const std::string& path) { return path + ".next"; }

/// Takes `before` and then a number from the front of `text`.
bool take(std::string_view& text, std::string_view before, std::uint64_t& number, int base = 10) {
  if (!text.starts_with(before)) {
    return false;
  }
  const auto [end, error] = std::from_chars(text.begin() + before.size(), text.end(), number, base);
  if (error == std::errc()) {
    text = {end, text.end()};
  }
  return error == std::errc();
}

std::optional<Position> load(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() && errno == ENOENT) {
    return std::nullopt;
  }
  std::array<char, 256> buffer{};
  const ssize_t size = file.is_open() ? ::read(file.get(), buffer.data(), buffer.size()) : -1;
  if (size < 0) {
    throw file_error(path, "read the position", errno);
  }
  const std::string_view text(buffer.data(), static_cast<std::size_t>(size));
  if (const auto position = Position::parse(text.substr(0, text.find_last_not_of(" \r\n") + 1))) {
    return position;
  }
  throw FeedError(
      path, "this holds no position. Give position= a file that a reader wrote, or a new name.");
}

}  // namespace

std::string Position::text() const {
  if (run == 0) {
    return sequence == 0 ? std::string(first_word) : std::to_string(sequence);
  }
  return fmt::format("{}-{:016x}-{}-{}{}{}", sequence, run, batch, trades,
                     partitions > 0 ? fmt::format("-p{}", partitions) : "",
                     has_ended ? end_word : "");
}

std::optional<Position> Position::parse(std::string_view text) {
  Position position;
  if (text == first_word) {
    return position;
  }
  if (!take(text, "", position.sequence) || position.sequence == 0) {
    return std::nullopt;
  }
  if (text.empty()) {
    return position;
  }
  if (!take(text, "-", position.run, 16) || position.run == 0 || !take(text, "-", position.batch) ||
      !take(text, "-", position.trades)) {
    return std::nullopt;
  }
  take(text, "-p", position.partitions);
  position.has_ended = text == end_word;
  return text.empty() || position.has_ended ? std::optional(position) : std::nullopt;
}

PositionFile::PositionFile(const std::string& path)
    : sign_path_(sign_of(path)),
      saved_(load(path)),
      was_abandoned_(::access(sign_path_.c_str(), F_OK) == 0),
      keeps_sign_(was_abandoned_),
      sign_(::open(sign_path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (!sign_.is_open()) {
    throw file_error(path, "write the position", errno);
  }
  if (::flock(sign_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw FeedError(path, "another reader keeps its position there. Give each a file of its own.");
  }
}

PositionFile::~PositionFile() {
  if (!keeps_sign_) {
    ::unlink(sign_path_.c_str());
  }
}

void stage_position(const std::string& path, const std::string& position, Commit& commit) {
  const std::string next = sign_of(path);
  const std::string line = position + "\n";
  const Descriptor file(::open(next.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.is_open() || ::write(file.get(), line.data(), line.size()) != std::ssize(line) ||
      ::fsync(file.get()) != 0) {
    throw file_error(path, "write the position", errno);
  }
  commit.afterwards([=] {
    if (std::rename(next.c_str(), path.c_str()) != 0) {
      throw file_error(path, "write the position " + position, errno);
    }
  });
}

}  // namespace tapeline::feeds::nats
