// Recognises UTF-16 and UTF-32 by an input's first bytes.

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/bytes/iconv_stream.hpp"
#include "feeds/io/bytes/sniffed_stream.hpp"

namespace tapeline::feeds {
namespace {

using namespace std::string_view_literals;

/// In a pattern, `?` stands for any byte that is text in Latin-1.
struct Signature {
  std::string_view pattern;
  std::string_view encoding;
};

// The first to match wins. With no mark, UTF-16 shows in a first line or first four letters that
// each have a NUL on the same side. Captures and feed files begin with other bytes than letters.
constexpr std::array signatures{
    Signature{"\xff\xfe\0\0"sv, "UTF-32LE"}, Signature{"\0\0\xfe\xff"sv, "UTF-32BE"},
    Signature{"\xff\xfe"sv, "UTF-16LE"},     Signature{"\xfe\xff"sv, "UTF-16BE"},
    Signature{"?\0\n\0"sv, "UTF-16LE"},      Signature{"\0?\0\n"sv, "UTF-16BE"},
    Signature{"?\0?\0\n\0"sv, "UTF-16LE"},   Signature{"\0?\0?\0\n"sv, "UTF-16BE"},
    Signature{"?\0?\0?\0?\0"sv, "UTF-16LE"}, Signature{"\0?\0?\0?\0?"sv, "UTF-16BE"},
};
static_assert(std::ranges::all_of(signatures, [](const Signature& signature) {
  return signature.pattern.size() <= PeekedStream::usual_head;
}));

bool is_text(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return (byte >= 0x20 && byte < 0x7f) || byte >= 0xa0 || letter == '\t' || letter == '\r' ||
         letter == '\n';
}

/// True if the two agree for as long as both last.
bool agrees(std::string_view pattern, std::string_view head) {
  return std::ranges::equal(
      pattern.substr(0, head.size()), head.substr(0, pattern.size()),
      [](char wanted, char found) { return wanted == '?' ? is_text(found) : wanted == found; });
}

class Transcoded final : public SniffedStream {
 public:
  Transcoded(std::unique_ptr<ByteStream> stream, std::string name)
      : SniffedStream(std::move(stream)), name_(std::move(name)) {}

 private:
  [[nodiscard]] bool is_enough(std::string_view head) const override {
    for (const Signature& signature : signatures) {
      if (agrees(signature.pattern, head)) {
        return head.size() >= signature.pattern.size();
      }
    }
    return true;
  }

  std::unique_ptr<ByteStream> decoder_for(std::string_view head,
                                          std::unique_ptr<ByteStream> stream) override {
    for (const Signature& signature : signatures) {
      if (head.size() >= signature.pattern.size() && agrees(signature.pattern, head)) {
        return iconv_stream(std::move(stream), name_, std::string(signature.encoding));
      }
    }
    return stream;
  }

  std::string name_;
};

}  // namespace

std::unique_ptr<ByteStream> transcoded(std::unique_ptr<ByteStream> stream, std::string name,
                                       std::optional<std::string> encoding) {
  if (encoding) {
    return iconv_stream(std::move(stream), std::move(name), std::move(*encoding));
  }
  return std::make_unique<Transcoded>(std::move(stream), std::move(name));
}

}  // namespace tapeline::feeds
