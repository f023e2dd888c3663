#include "feeds/io/input/feed_error.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>

#include <tapeline/core/names.hpp>

namespace tapeline::feeds {
namespace {

std::string_view remedy_for(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR:
      return "Check the path.";
    case EISDIR:
      return "Name a file.";
    case EACCES:
    case EPERM:
    case EROFS:
      return "Check the permissions.";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "Free some space, or write somewhere else.";
    case ENXIO:
      return "If it is a named pipe, start its reader.";
    case EMFILE:
      return "Raise the limit on open files (ulimit -n).";
    default:
      return "Check the file and its device, and run again.";
  }
}

}  // namespace

ContentError line_error(std::string_view name, std::uint64_t line, std::string_view message,
                        std::string_view compared_with) {
  std::vector<std::string> inputs{std::string(name)};
  if (!compared_with.empty()) {
    inputs.emplace_back(compared_with);
  }
  return {{name, at_line(line), message}, std::move(inputs)};
}

FeedError file_error(std::string_view name, std::string_view action, int error) {
  return FeedError{name, fmt::format("cannot {}: {}. {}", action,
                                     std::generic_category().message(error), remedy_for(error))};
}

std::string too_many_names() {
  return fmt::format(
      "there are more than {} instruments (symbols, counted once for each venue and input) or {} "
      "different conditions, or their names take over {} MiB.",
      NameTable::max_instruments, NameTable::max_conditions - 1, NameTable::max_text >> 20U);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown = "'";
  for (const char letter : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool doubles_an_angle = letter == '<' && shown.back() == '<';
    shown += byte < 0x20 || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
    shown += doubles_an_angle ? ">>" : "";  // So that a Diagnostic takes it for no option.
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

std::string in_hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) {
    hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  return hex;
}

}  // namespace tapeline::feeds
