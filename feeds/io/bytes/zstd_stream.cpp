#include "feeds/io/bytes/zstd_stream.hpp"

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

constexpr int largest_window_log = 31;  // What `zstd --long=31` writes.

using Decoder = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

Decoder make_decoder() {
  Decoder decoder(ZSTD_createDCtx(), &ZSTD_freeDCtx);
  if (!decoder) {
    throw std::bad_alloc();
  }
  ZSTD_DCtx_setParameter(decoder.get(), ZSTD_d_windowLogMax, largest_window_log);
  return decoder;
}

std::string_view explain(ZSTD_ErrorCode error) {
  switch (error) {
    case ZSTD_error_checksum_wrong:
      return "the zstd checksum does not match, so rows before this point may be wrong. The file "
             "is damaged; copy it again.";
    case ZSTD_error_frameParameter_windowTooLarge:
      return "the zstd data asks for a window above the limit of 2 GiB. Compress it with --long=31 "
             "or less; if it was, the file is damaged, so copy it again.";
    case ZSTD_error_memory_allocation:
      return "there is not enough memory for the window of the zstd data. Compress it again "
             "without --long.";
    case ZSTD_error_dictionary_wrong:
      return "the zstd data needs a dictionary. Pass it as <(zstd -dc -D DICTIONARY FILE); if it "
             "was made without one, the file is damaged, so copy it again.";
    default:
      return "the zstd data is invalid. The file is damaged; copy it again.";
  }
}

class ZstdStream final : public ByteStream {
 public:
  ZstdStream(std::unique_ptr<ByteStream> compressed, std::string name, std::size_t buffer_size)
      : compressed_(std::move(compressed)), name_(std::move(name)), input_(buffer_size) {}

  Read read(std::span<char> buffer) override {
    repeat_failure();
    for (;;) {
      if (is_starved()) {
        if (const Flow flow = refill(); flow != Flow::data) {
          return {0, flow};
        }
      }
      if (const std::size_t size = decode(buffer); size > 0) {
        return {size, Flow::data};
      }
    }
  }

  [[nodiscard]] bool verify() override {
    repeat_failure();
    std::vector<char> discarded(std::size_t{64} << 10U);
    while (is_in_frame()) {
      // The rest of a pipe may never come.
      if (is_starved() && (descriptor() >= 0 || refill() != Flow::data)) {
        return false;
      }
      decode(discarded);
    }
    return true;
  }

  [[nodiscard]] int descriptor() const noexcept override { return compressed_->descriptor(); }
  [[nodiscard]] std::optional<std::uint64_t> cut_off_at() const noexcept override {
    return is_in_frame() ? std::optional(bytes_read_) : std::nullopt;
  }

 private:
  [[nodiscard]] bool is_in_frame() const noexcept { return !magic_.empty(); }
  // The library fails if it is called several times in a row with nothing to do.
  [[nodiscard]] bool is_starved() const noexcept { return unread_.empty() && !may_hold_output_; }

  Flow refill() {
    if (ended_) {
      return Flow::end;
    }
    const Read got = compressed_->read(input_);
    unread_ = {input_.data(), got.size};
    bytes_read_ += got.size;
    if (got.flow == Flow::end) {
      ended_ = true;
      decoder_.reset();
    }
    return got.flow;
  }

  std::size_t decode(std::span<char> buffer) {
    if (magic_.size() < zstd_magic.size()) {
      check_magic();
    }
    if (!is_in_frame()) {
      return 0;
    }
    if (!decoder_) {
      decoder_ = make_decoder();
    }
    ZSTD_inBuffer from{.src = unread_.data(), .size = unread_.size(), .pos = 0};
    ZSTD_outBuffer to{.dst = buffer.data(), .size = buffer.size(), .pos = 0};
    // No more than the decoder asks for, which is one block, so that a failure has its place.
    from.size = std::min(from.size, wanted_);
    const std::size_t result = ZSTD_decompressStream(decoder_.get(), &to, &from);
    if (ZSTD_isError(result) != 0) {
      fail(offset(), explain(ZSTD_getErrorCode(result)));
    }
    unread_.remove_prefix(from.pos);
    const bool frame_ended = result == 0;
    may_hold_output_ = !frame_ended && to.pos == to.size;
    wanted_ = frame_ended ? zstd_magic.size() : result;
    if (frame_ended) {
      magic_.clear();
    }
    return to.pos;
  }

  // The library would take a few stray bytes at the end for a header that was cut off.
  void check_magic() {
    if (!is_in_frame()) {
      // Tape archives and block devices pad with zeros.
      unread_.remove_prefix(std::min(unread_.find_first_not_of('\0'), unread_.size()));
    }
    const std::uint64_t start = offset() - magic_.size();
    magic_ += unread_.substr(0, zstd_magic.size() - magic_.size());
    if (!may_be_zstd(magic_)) {
      fail(start, "what follows the zstd data is not zstd. The file is damaged; copy it again.");
    }
  }

  [[nodiscard]] std::uint64_t offset() const noexcept { return bytes_read_ - unread_.size(); }

  [[noreturn, gnu::cold]] void fail(std::uint64_t byte, std::string_view explanation) {
    failure_ = fmt::format("{}: byte {}: {}", name_, byte, explanation);
    throw FeedError{failure_};
  }
  void repeat_failure() const {
    if (!failure_.empty()) {
      throw FeedError{failure_};
    }
  }

  std::unique_ptr<ByteStream> compressed_;
  std::string name_;
  std::string failure_;  // Once set, the decoder must not be run again.
  std::vector<char> input_;
  std::string_view unread_;
  std::uint64_t bytes_read_ = 0;
  std::string magic_;  // The first bytes of the frame being read.
  Decoder decoder_{nullptr, &ZSTD_freeDCtx};
  std::size_t wanted_ = zstd_magic.size();
  bool may_hold_output_ = false;
  bool ended_ = false;
};

}  // namespace

bool may_be_zstd(std::string_view head) noexcept {
  head = head.substr(0, zstd_magic.size());
  // A skippable frame has any of sixteen magic numbers.
  constexpr std::string_view skippable_rest = "\x2a\x4d\x18";
  return zstd_magic.starts_with(head) || ((static_cast<unsigned char>(head.front()) >> 4U) == 5 &&
                                          skippable_rest.starts_with(head.substr(1)));
}

std::unique_ptr<ByteStream> zstd_stream(std::unique_ptr<ByteStream> compressed, std::string name,
                                        std::size_t buffer_size) {
  return std::make_unique<ZstdStream>(std::move(compressed), std::move(name), buffer_size);
}

}  // namespace tapeline::feeds
