#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "feeds/io/bytes/byte_window.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {

/// What the reader of a binary file of trades is made from. All must outlive it.
struct FileSetup {
  FeedInput* input = nullptr;
  ByteWindow* bytes = nullptr;  ///< Nothing of it has been consumed.
  const TradeSchema* schema = nullptr;
};

/// The trades of a file that is a run of binary records. Offsets are in the decompressed bytes.
class BinaryFeed : public InputReader<Trade> {
 public:
  Read read(std::span<Trade> trades) final;
  [[nodiscard]] int descriptor() const noexcept final { return bytes_->stream().descriptor(); }
  [[nodiscard]] Tally tally() const noexcept final { return outlet_.tally(); }

 protected:
  explicit BinaryFeed(const FileSetup& setup)
      : bytes_(setup.bytes), outlet_(*setup.input, *setup.schema, queue_) {}

  [[nodiscard]] TradeOutlet& outlet() noexcept { return outlet_; }
  [[nodiscard]] FeedInput& input() const noexcept { return outlet_.input(); }
  /// Goes on from another offset, and returns the `size` bytes there, or as many as there are.
  /// Empty if the input cannot seek. Otherwise decode() must let go of its bytes, and return 0.
  [[nodiscard]] std::optional<std::string_view> seek(std::uint64_t offset, std::size_t size);
  /// The next read is of no more than this, since a seek may follow.
  void read_only(std::size_t size) noexcept { next_read_ = size; }
  /// Reads no further, as if the input had ended cleanly after what decode() has used.
  void stop() noexcept { stopped_ = true; }

 private:
  /// Decodes whole records from the front of `bytes`, which begin at `offset`, and returns how
  /// many bytes it used. With 0 it is offered them again with more, so it must bound a record.
  virtual std::size_t decode(std::string_view bytes, std::uint64_t offset) = 0;
  /// At the end, with what decode() did not use. By default, that is a record which was cut off.
  virtual void finish(std::string_view rest, std::uint64_t offset);

  static constexpr std::size_t any_size = std::numeric_limits<std::size_t>::max();

  ByteWindow* bytes_;
  TradeQueue queue_;
  TradeOutlet outlet_;
  std::uint64_t offset_ = 0;
  std::size_t next_read_ = any_size;
  bool stopped_ = false;
};

}  // namespace tapeline::feeds
