#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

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
  explicit BinaryFeed(const FileSetup& setup) noexcept
      : bytes_(setup.bytes), outlet_(*setup.input, *setup.schema, queue_) {}

  [[nodiscard]] TradeOutlet& outlet() noexcept { return outlet_; }
  [[nodiscard]] FeedInput& input() const noexcept { return outlet_.input(); }
  /// Reads no further, as if the input had ended cleanly after what decode() has used.
  void stop() noexcept { stopped_ = true; }

 private:
  /// Decodes whole records from the front of `bytes`, which begin at `offset`, and returns how
  /// many bytes it used. With 0 it is offered them again with more, so it must bound a record.
  virtual std::size_t decode(std::string_view bytes, std::uint64_t offset) = 0;
  /// At the end, with what decode() did not use. By default, that is a record which was cut off.
  virtual void finish(std::string_view rest, std::uint64_t offset);

  ByteWindow* bytes_;
  TradeQueue queue_;
  TradeOutlet outlet_;
  std::uint64_t offset_ = 0;
  bool stopped_ = false;
};

}  // namespace tapeline::feeds
