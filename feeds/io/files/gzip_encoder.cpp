#include <stdexcept>
#include <vector>

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include "feeds/io/bytes/isal_bytes.hpp"
#include "feeds/io/files/encoder.hpp"

namespace tapeline::feeds {
namespace {

class GzipEncoder final : public Encoder {
 public:
  GzipEncoder() {
    isal_deflate_init(&state_);
    state_.gzip_flag = IGZIP_GZIP;
    state_.level = 1;
    state_.level_buf = tables_.data();
    state_.level_buf_size = static_cast<std::uint32_t>(tables_.size());
  }

  void encode(std::span<char> piece, bool is_last, ByteSink& sink) override {
    state_.next_in = as_bytes(piece.data());
    state_.avail_in = static_cast<std::uint32_t>(piece.size());
    state_.end_of_stream = is_last ? 1 : 0;
    while (is_last ? state_.internal_state.state != ZSTATE_END : state_.avail_in > 0) {
      state_.next_out = as_bytes(output_.data());
      state_.avail_out = static_cast<std::uint32_t>(output_.size());
      if (const int status = isal_deflate(&state_); status != COMP_OK) {
        throw std::logic_error(fmt::format("gzip compression failed with status {}", status));
      }
      sink.write({output_.data(), output_.size() - state_.avail_out});
    }
  }

 private:
  std::vector<std::uint8_t> tables_ = std::vector<std::uint8_t>(ISAL_DEF_LVL1_DEFAULT);
  std::vector<char> output_ = std::vector<char>(std::size_t{128} << 10U);
  isal_zstream state_{};
};

}  // namespace

std::unique_ptr<Encoder> gzip_encoder() { return std::make_unique<GzipEncoder>(); }

}  // namespace tapeline::feeds
