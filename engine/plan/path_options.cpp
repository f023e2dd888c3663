#include "engine/plan/path_options.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/errors.hpp>

namespace tapeline::engine {
namespace {

constexpr std::size_t none = std::string::npos;

/// The first comma from `from` on that is followed by a key and an equals sign.
std::size_t next_option(const std::string& text, std::size_t from) {
  for (std::size_t comma = text.find(',', from); comma != none; comma = text.find(',', comma + 1)) {
    const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-", comma + 1);
    if (end != none && end > comma + 1 && text[end] == '=') {
      return comma;
    }
  }
  return none;
}

std::size_t end_of_path(const std::string& argument) {
  if (exists(argument)) {
    return none;
  }
  std::size_t from = 0;
  for (std::size_t at = argument.find_first_of(",/", 1); at != none;
       at = argument.find_first_of(",/", at + 1)) {
    if (exists(argument.substr(0, at))) {
      from = at;
    }
  }
  return next_option(argument, from);
}

}  // namespace

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool is_url(const std::string& path) { return path.find("://") != none && !exists(path); }

std::string within(const std::string& folder, const std::string& argument) {
  const std::string_view first = std::string_view(argument).substr(0, argument.find(','));
  const bool stays = folder.empty() || first == "-" || first == "null:" || first.starts_with('/') ||
                     first.find("://") != none;
  return stays ? argument : (std::filesystem::path(folder) / argument).string();
}

PathOptions split_options(const std::string& argument) {
  refuse_secrets(argument);
  std::size_t comma = end_of_path(argument);
  PathOptions split{argument.substr(0, comma), {}};
  while (comma != none) {
    const std::size_t equals = argument.find('=', comma);
    std::string key = argument.substr(comma + 1, equals - comma - 1);
    if (std::ranges::count(split.options, key, &std::pair<std::string, std::string>::first) > 0) {
      throw UsageError(split.path, fmt::format("{}= is given twice. Give it once.", key));
    }
    comma = next_option(argument, equals);
    split.options.emplace_back(std::move(key), argument.substr(equals + 1, comma - equals - 1));
  }
  return split;
}

std::optional<std::string> take_option(PathOptions& split, std::string_view key) {
  const auto found =
      std::ranges::find(split.options, key, &std::pair<std::string, std::string>::first);
  if (found == split.options.end()) {
    return std::nullopt;
  }
  std::string value = found->second;
  split.options.erase(found);
  if (value.empty()) {
    throw UsageError(split.path, fmt::format("{}= has no value. Give it one.", key));
  }
  return value;
}

}  // namespace tapeline::engine
