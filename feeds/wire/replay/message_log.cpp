#include "feeds/wire/replay/message_log.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include <fcntl.h>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t longest_run = std::size_t{16} << 10U;
// A longer write would make the next packet late.
constexpr std::size_t longest_tail = std::size_t{64} << 10U;

std::string_view take_block(std::string_view& bytes) noexcept {
  const std::string_view block = bytes.substr(0, 2U + wire::big<std::uint16_t>(bytes, 0));
  bytes.remove_prefix(block.size());
  return block;
}

}  // namespace

MessageLog::MessageLog(std::string directory) : directory_(std::move(directory)) {
  std::string path = directory_ + "/tapeline-XXXXXX";
  file_ = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
  if (!file_.is_open() || ::unlink(path.c_str()) != 0) {
    throw file_error(directory_, "write", errno);
  }
}

std::deque<MessageLog::Run>::iterator MessageLog::run_from(std::uint64_t number) {
  return runs_.empty() || runs_.back().end <= number
             ? runs_.end()
             : std::ranges::upper_bound(runs_, number, {}, &Run::end);
}

bool MessageLog::add(std::uint64_t first, std::span<const std::string_view> messages) {
  for (std::size_t index = 0; index < messages.size(); ++index) {
    const std::uint64_t number = first + index;
    const auto run = run_from(number);
    if (run == runs_.end() || run->first > number) {
      append(run, number, messages[index]);
    } else if (index == 0 && run->offset >= file_size_) {
      std::string_view kept = bytes_from(*run, number);
      if (take_block(kept).substr(2) != messages[index]) {
        return false;
      }
    }
  }
  return true;
}

void MessageLog::append(const std::deque<Run>::iterator& next, std::uint64_t number,
                        std::string_view message) {
  Run* run = next == runs_.begin() ? nullptr : &*std::prev(next);
  if (run == nullptr || run->end != number || run->size >= longest_run ||
      run->offset + run->size != file_size_ + tail_.size()) {
    // Only between runs, so that each is all in the file or all in the tail.
    if (tail_.size() >= longest_tail) {
      errno = ENOSPC;
      if (::write(file_.get(), tail_.data(), tail_.size()) != std::ssize(tail_)) {
        throw file_error(directory_, "write", errno);
      }
      file_size_ += tail_.size();
      tail_.clear();
    }
    run = &*runs_.insert(next, {number, number, file_size_ + tail_.size()});
  }
  std::array<char, 2> length{};
  wire::put_big(length.data(), static_cast<std::uint16_t>(message.size()));
  tail_.append(length.data(), length.size()).append(message);
  run->size += length.size() + message.size();
  ++run->end;
}

std::string_view MessageLog::bytes_from(const Run& run, std::uint64_t number) {
  std::string_view bytes;
  if (run.offset >= file_size_) {
    bytes = std::string_view(tail_).substr(run.offset - file_size_, run.size);
  } else {
    loaded_.resize(run.size);
    if (::pread(file_.get(), loaded_.data(), run.size, static_cast<off_t>(run.offset)) !=
        std::ssize(loaded_)) {
      throw file_error(directory_, "read", errno);
    }
    bytes = loaded_;
  }
  for (std::uint64_t skipped = run.first; skipped < number; ++skipped) {
    take_block(bytes);
  }
  return bytes;
}

std::uint16_t MessageLog::read(std::uint64_t first, std::uint16_t most, std::size_t size,
                               std::string& out) {
  std::uint16_t count = 0;
  for (auto run = run_from(first); run != runs_.end() && run->first <= first + count; ++run) {
    for (std::string_view bytes = bytes_from(*run, first + count); !bytes.empty(); ++count) {
      const std::string_view block = take_block(bytes);
      if (count == most || (count > 0 && out.size() + block.size() > size)) {
        return count;
      }
      out.append(block);
    }
  }
  return count;
}

}  // namespace tapeline::feeds
