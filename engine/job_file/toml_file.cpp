#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>
#include <poll.h>
#include <toml++/toml.h>

#include "engine/job_file/section.hpp"
#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::engine {
namespace {

using Value = Section::Value;

constexpr std::size_t largest_file = std::size_t{4} << 20U;
constexpr std::size_t deepest = 8;

std::string text_of_file(const std::string& path) {
  const std::string name = feeds::input_name(path);
  const auto stream = feeds::transcoded(feeds::open_file(path, feeds::Hold::open), name, {});
  std::string text;
  std::array<char, 4096> buffer{};
  for (feeds::Read got; got.flow != feeds::Flow::end;) {
    got = stream->read(buffer);
    text.append(buffer.data(), got.size);
    if (text.size() > largest_file) {
      throw UsageError(name, "this is over 4 MiB, and so is no job file. Name a .toml file.");
    }
    if (pollfd readable{stream->descriptor(), POLLIN, 0}; got.flow == feeds::Flow::wait) {
      ::poll(&readable, 1, -1);
    }
  }
  return text;
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number) {
    text.remove_prefix(text.find('\n') + 1);
  }
  return text.substr(0, text.find('\n'));
}

// What editors and word processors do to a file, and what people forget.
std::string_view remedy_for(std::string_view line, std::string_view cause) {
  const auto has = [line](std::string_view part) {
    return line.find(part) != std::string_view::npos;
  };
  if (has("\u201c") || has("\u201d") || has("\u2018") || has("\u2019")) {
    return "The line has curly quotes; use straight ones.";
  }
  if (has("\u00a0")) {
    return "The line has a no-break space; use plain spaces.";
  }
  if (cause.find("utf-8") != std::string_view::npos) {
    return "Save the file as UTF-8.";
  }
  if (line.substr(0, line.find_last_not_of('\r')).find('\r') != std::string_view::npos) {
    return "Its lines end in a bare CR; save the file with LF or CRLF.";
  }
  if (has("\\")) {
    return "Put a text that has backslashes in 'single quotes'.";
  }
  return R"(A job file is TOML: texts and times go in quotes, as in age = "5ms".)";
}

/// Where the string that opens at `at` ends, or npos.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const std::string triple(3, text[at]);
  const std::string_view quotes = text.substr(at, text.substr(at).starts_with(triple) ? 3 : 1);
  for (at += quotes.size(); at < text.size(); ++at) {
    if (text.substr(at).starts_with(quotes)) {
      // The last of three may follow quotes that are part of the text.
      return quotes.size() == 1 ? at + 1 : text.find_first_not_of(quotes, at);
    }
    at += text[at] == '\\' && quotes.front() == '"' ? 1U : 0U;
  }
  return std::string_view::npos;
}

// The parser recurses on each part of a dotted key, with no limit of its own.
void refuse_long_keys(const std::string& name, std::string_view text) {
  constexpr std::size_t most_parts = 16;
  std::size_t parts = 1;
  for (std::size_t at = 0; (at = text.find_first_of(".,=\n#'\"", at)) < text.size();) {
    if (text[at] == '\'' || text[at] == '"') {
      at = end_of_string(text, at);
    } else if (text[at] == '#') {
      at = text.find('\n', at);
    } else if (parts = text[at++] == '.' ? parts + 1 : 1; parts > most_parts) {
      const auto line = static_cast<std::size_t>(1 + std::ranges::count(text.substr(0, at), '\n'));
      throw Written{name, {}, line}.error(
          {}, fmt::format("a key has more than {} parts. Put any text in quotes.", most_parts));
    }
  }
}

Value value_of(const toml::node& node, std::size_t depth) {
  Value value{.line = node.source().begin.line};
  if (const auto* const text = node.as_string()) {
    value.kind = Value::Kind::text;
    value.text = text->get();
  } else if (const auto* const integer = node.as_integer()) {
    value.kind = Value::Kind::integer;
    value.text = std::to_string(integer->get());
  } else if (const auto* const boolean = node.as_boolean()) {
    value.kind = Value::Kind::boolean;
    value.text = boolean->get() ? "true" : "false";
  } else if (const auto* const list = node.as_array(); list != nullptr && depth < deepest) {
    value.kind = Value::Kind::list;
    for (const toml::node& item : *list) {
      value.items.push_back(value_of(item, depth + 1));
    }
  } else if (const auto* const table = node.as_table(); table != nullptr && depth < deepest) {
    value.kind = Value::Kind::table;
    for (const auto& [key, item] : *table) {
      value.items.emplace_back(value_of(item, depth + 1)).key = key.str();
    }
    std::ranges::stable_sort(value.items, {}, &Value::line);
  }
  return value;
}

}  // namespace

Section::Value read_toml_file(const std::string& path) {
  std::string text;
  try {
    text = text_of_file(path);
    refuse_long_keys(feeds::input_name(path), text);
    return value_of(toml::parse(text), 0);
  } catch (const feeds::FeedError& error) {
    throw UsageError(error.diagnostic());
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    throw Written{feeds::input_name(path), {}, line}.error(
        {}, fmt::format("{}. {}", error.description(),
                        remedy_for(line_of(text, line), error.description())));
  }
}

}  // namespace tapeline::engine
