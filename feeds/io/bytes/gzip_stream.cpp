#include "feeds/io/bytes/gzip_stream.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include "feeds/io/bytes/isal_bytes.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

class GzipStream final : public ByteStream {
 public:
  GzipStream(std::unique_ptr<ByteStream> compressed, std::string name, std::size_t buffer_size)
      : compressed_(std::move(compressed)), name_(std::move(name)), input_(buffer_size) {
    isal_inflate_init(&state_);
  }

  Read read(std::span<char> buffer) override {
    for (;;) {
      // Before asking for input, because the decoder may still hold output.
      if (const std::size_t size = decode(buffer); size > 0) {
        return {size, Flow::data};
      }
      if (state_.avail_in > 0) {
        continue;
      }
      if (const Flow flow = refill(); flow != Flow::data) {
        return {0, flow};
      }
    }
  }

  [[nodiscard]] bool verify() override {
    if (!damage_.empty()) {
      throw FeedError{damage_};
    }
    std::vector<char> discarded(std::size_t{64} << 10U);
    while (part_ == Part::body) {
      const bool starved = inflate(discarded) == 0 && part_ == Part::body && state_.avail_in == 0;
      // The rest of a pipe may never come.
      if (starved && (descriptor() >= 0 || refill() != Flow::data)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] int descriptor() const noexcept override { return compressed_->descriptor(); }
  [[nodiscard]] std::optional<std::uint64_t> cut_off_at() const noexcept override {
    return part_ == Part::between_members ? std::nullopt : std::optional(bytes_read_);
  }

 private:
  enum class Part : std::uint8_t { between_members, header, body };

  Flow refill() {
    const Read got = compressed_->read(input_);
    state_.next_in = as_bytes(input_.data());
    state_.avail_in = static_cast<std::uint32_t>(got.size);
    bytes_read_ += got.size;
    return got.flow;
  }

  std::size_t decode(std::span<char> buffer) {
    if (part_ == Part::between_members) {
      find_member();
    }
    if (part_ == Part::header && state_.avail_in > 0) {
      read_header();
    }
    return part_ == Part::body ? inflate(buffer) : 0;
  }

  void find_member() {
    // Tape archives and block devices pad with zeros, which gzip itself accepts.
    for (; state_.avail_in > 0 && *state_.next_in == 0; --state_.avail_in) {
      ++state_.next_in;
    }
    if (state_.avail_in == 0) {
      return;
    }
    if (static_cast<char>(*state_.next_in) != gzip_magic.front()) {
      throw damaged("what follows the gzip data is not gzip");
    }
    isal_inflate_reset(&state_);
    isal_gzip_header_init(&header_);
    part_ = Part::header;
  }

  // isal_inflate() can read the header itself, but forgets its flags if it comes in pieces.
  void read_header() {
    const int status = isal_read_gzip_header(&state_, &header_);
    if (status == ISAL_DECOMP_OK) {
      state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
      part_ = Part::body;
    } else if (status != ISAL_END_INPUT) {
      throw damaged("the gzip header is invalid");
    }
  }

  std::size_t inflate(std::span<char> buffer) {
    const auto room = static_cast<std::uint32_t>(
        std::min<std::size_t>(buffer.size(), std::numeric_limits<std::uint32_t>::max()));
    state_.next_out = as_bytes(buffer.data());
    state_.avail_out = room;
    const int status = isal_inflate(&state_);
    if (status == ISAL_INCORRECT_CHECKSUM) {
      throw damaged("the gzip checksum does not match, so rows before this point may be wrong");
    }
    if (status != ISAL_DECOMP_OK) {
      throw damaged("the gzip data is invalid");
    }
    if (state_.block_state == ISAL_BLOCK_FINISH) {
      part_ = Part::between_members;
    }
    return room - state_.avail_out;
  }

  [[nodiscard]] FeedError damaged(std::string_view cause) {
    damage_ = fmt::format("{}: byte {}: {}. The file is damaged; copy it again.", name_,
                          bytes_read_ - state_.avail_in, cause);
    return FeedError{damage_};
  }

  std::unique_ptr<ByteStream> compressed_;
  std::string name_;
  std::string damage_;  // Once set, the decoder must not be run again.
  std::vector<char> input_;
  std::uint64_t bytes_read_ = 0;
  Part part_ = Part::between_members;
  isal_gzip_header header_{};
  inflate_state state_{};
};

}  // namespace

std::unique_ptr<ByteStream> gzip_stream(std::unique_ptr<ByteStream> compressed, std::string name,
                                        std::size_t buffer_size) {
  return std::make_unique<GzipStream>(std::move(compressed), std::move(name), buffer_size);
}

}  // namespace tapeline::feeds
