#include "feeds/io/bytes/iconv_stream.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <iconv.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

using Converter = std::unique_ptr<void, decltype(&::iconv_close)>;

// iconv takes an empty name for the locale's encoding, and a suffix such as //IGNORE for leave to
// lose text.
bool is_plain_name(std::string_view encoding) {
  const auto is_alphanumeric = [](char letter) {
    return (letter >= '0' && letter <= '9') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= 'a' && letter <= 'z');
  };
  return !encoding.empty() && is_alphanumeric(encoding.front()) &&
         std::ranges::all_of(encoding, [&](char letter) {
           return is_alphanumeric(letter) ||
                  std::string_view("-_.:").find(letter) != std::string_view::npos;
         });
}

/// Null if there is no such encoding.
Converter open_converter(const std::string& encoding) {
  if (is_plain_name(encoding)) {
    iconv_t converter = ::iconv_open("UTF-8", encoding.c_str());
    if (std::bit_cast<std::intptr_t>(converter) != -1) {
      return {converter, &::iconv_close};
    }
  }
  return {nullptr, &::iconv_close};
}

class IconvStream final : public ByteStream {
 public:
  IconvStream(std::unique_ptr<ByteStream> text, std::string name, std::string encoding)
      : text_(std::move(text)),
        name_(std::move(name)),
        encoding_(std::move(encoding)),
        converter_(open_converter(encoding_)) {
    if (!converter_) {
      throw FeedError{name_, fmt::format("{} is not a known encoding. `iconv -l` lists the names.",
                                         excerpt(encoding_))};
    }
  }

  Read read(std::span<char> buffer) override {
    while (converted_.empty()) {
      if (const Flow flow = advance(); flow != Flow::data) {
        return {0, flow};
      }
    }
    const std::size_t size = converted_.copy(buffer.data(), buffer.size());
    converted_.remove_prefix(size);
    return {size, Flow::data};
  }

  [[nodiscard]] int descriptor() const noexcept override { return text_->descriptor(); }
  [[nodiscard]] std::optional<std::uint64_t> cut_off_at() const noexcept override {
    return text_->cut_off_at();
  }
  [[nodiscard]] bool verify() override { return text_->verify(); }

 private:
  enum class State : std::uint8_t { starved, converting, invalid, ended };
  static constexpr std::size_t input_size = std::size_t{8} << 10U;

  Flow advance() {
    switch (state_) {
      case State::starved:
        return refill();
      case State::converting:
        convert(&unread_);
        return Flow::data;
      case State::invalid:
        throw error(
            fmt::format("this is not valid {} text. If the file is in another encoding, "
                        "add ,encoding=NAME to its name.",
                        encoding_));
      case State::ended:
        break;
    }
    // A compressed file that was cut off explains half a character, and is reported as that.
    if (unread_size_ > 0 && !cut_off_at()) {
      throw error(
          fmt::format("the {} text ends inside a character. If the file was cut short, "
                      "copy it again; if it is in another encoding, add ,encoding=NAME "
                      "to its name.",
                      encoding_));
    }
    return Flow::end;
  }

  Flow refill() {
    if (input_.empty()) {
      input_.resize(input_size);
      output_.resize(3 * input_size);
    } else if (unread_ != input_.data()) {
      std::copy_n(unread_, unread_size_, input_.data());
    }
    unread_ = input_.data();
    const Read got = text_->read(std::span(input_).subspan(unread_size_));
    unread_size_ += got.size;
    bytes_read_ += got.size;
    if (got.flow == Flow::wait) {
      return Flow::wait;
    }
    if (got.flow == Flow::end) {
      // Some encodings hold a letter back in case an accent follows.
      convert(nullptr);
    }
    state_ = got.flow == Flow::end ? State::ended : State::converting;
    return Flow::data;
  }

  void convert(char** from) {
    char* to = output_.data();
    std::size_t room = output_.size();
    const bool stopped =
        ::iconv(converter_.get(), from, &unread_size_, &to, &room) == static_cast<std::size_t>(-1);
    if (!stopped || errno == EINVAL) {
      state_ = State::starved;
    } else if (errno != E2BIG) {
      state_ = State::invalid;
    }
    converted_ = {output_.data(), to};
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (!converted_.empty() && std::exchange(at_start_, false) &&
        converted_.starts_with(byte_order_mark)) {
      converted_.remove_prefix(byte_order_mark.size());
    }
  }

  [[nodiscard, gnu::cold]] ContentError error(std::string_view explanation) const {
    return {fmt::format("{}: byte {}: {}", name_, bytes_read_ - unread_size_, explanation),
            {name_}};
  }

  std::unique_ptr<ByteStream> text_;
  std::string name_;
  std::string encoding_;
  Converter converter_;
  std::vector<char> input_;
  char* unread_ = nullptr;
  std::size_t unread_size_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::vector<char> output_;  // The caller's buffer may be too small for one character.
  std::string_view converted_;
  State state_ = State::starved;
  bool at_start_ = true;
};

}  // namespace

bool is_known_encoding(const std::string& encoding) { return open_converter(encoding) != nullptr; }

std::unique_ptr<ByteStream> iconv_stream(std::unique_ptr<ByteStream> text, std::string name,
                                         std::string encoding) {
  return std::make_unique<IconvStream>(std::move(text), std::move(name), std::move(encoding));
}

}  // namespace tapeline::feeds
