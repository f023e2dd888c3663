#include "feeds/wire/recovery/login_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include <fmt/core.h>

#include "feeds/io/bytes/text.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {

Login parse_login(std::string_view path, std::string_view text,
                  std::span<const LoginField> fields) {
  Login login;
  for (std::uint64_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = trimmed(line.substr(0, line.find('\r')));
    if (line.empty() || line.starts_with('#')) {
      continue;
    }
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) {
      throw FeedError(path, at_line(number),
                      "it is not KEY=VALUE. Correct it, or begin it with #.");
    }
    const auto field = std::ranges::find(fields, trimmed(line.substr(0, equals)), &LoginField::key);
    if (field == fields.end()) {
      continue;
    }
    const std::string_view value = trimmed(line.substr(equals + 1));
    if (value.empty() || value.size() > field->width ||
        std::ranges::any_of(value, [](char letter) { return letter < ' ' || letter > '~'; }) ||
        !login.emplace(field->key, value).second) {
      throw FeedError(
          path, at_line(number),
          fmt::format("{}= must be given once, as 1 to {} ASCII characters. Correct it.",
                      field->key, field->width));
    }
  }
  for (const LoginField& field : fields) {
    if (!login.contains(field.key)) {
      throw FeedError(path,
                      fmt::format("the server needs a line that begins {}=. Add it.", field.key));
    }
  }
  return login;
}

Login read_login(const std::string& path, std::span<const LoginField> fields) {
  std::string text(std::size_t{64} << 10U, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.is_open() || file.read(text.data(), std::ssize(text)).bad()) {
    throw file_error(path, "read", errno);
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  return parse_login(path, text, fields);
}

}  // namespace tapeline::feeds
