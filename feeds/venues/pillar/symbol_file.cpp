#include "feeds/venues/pillar/symbol_file.hpp"

#include <memory>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/venues/pillar/symbol_list.hpp"

namespace tapeline::feeds::pillar {
namespace {

constexpr std::size_t most_mebibytes = 64;  // The real file has a few.
constexpr std::size_t piece_size = 64 * 1024;

std::string text_of(const std::string& path, const std::string& name) {
  std::unique_ptr<ByteStream> stream = open_file(path, Hold::open);
  if (!size_of_file(path)) {
    throw FeedError(
        name, "a symbol file is read for each channel, so it cannot be a pipe. Save it to a file.");
  }
  stream = transcoded(decompressed(std::move(stream), name, piece_size), name, std::nullopt);
  std::string text;
  for (Read got; got.flow != Flow::end;) {
    const std::size_t size = text.size();
    if (size > most_mebibytes << 20U) {
      throw FeedError(
          name, fmt::format(
                    "it has more than {} MiB, so it is not NYSE's symbol file. Check symbol_map=.",
                    most_mebibytes));
    }
    text.resize(size + piece_size);
    got = stream->read(std::span(text).subspan(size));
    text.resize(size + got.size);
  }
  if (const std::optional<std::uint64_t> end = stream->cut_off_at()) {
    throw FeedError(name, at_byte(*end), "the symbol file is cut off. Copy it again.");
  }
  return text;
}

}  // namespace

std::map<std::uint32_t, Mapping> read_symbol_file(const std::string& path) {
  const std::string name = input_name(path);
  const std::string contents = text_of(path, name);
  const std::string_view text = without_byte_order_mark(contents);
  SymbolList list(name);
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first != std::string_view::npos && text[first] == '<') {
    read_symbol_xml(text, list);
  } else {
    read_symbol_lines(text, list);
  }
  return std::move(list).mappings();
}

}  // namespace tapeline::feeds::pillar
