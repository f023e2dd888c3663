#include "feeds/outputs/tape/tape_writer.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "feeds/outputs/tape/block_header.hpp"
#include "feeds/outputs/tape/positions.hpp"
#include "feeds/outputs/tape/record_encoder.hpp"

namespace tapeline::feeds {
namespace {

class TapeWriter final : public BatchWriter {
 public:
  explicit TapeWriter(std::unique_ptr<ByteSink> bytes)
      : bytes_(std::move(bytes)),
        block_(tape::BlockHeader::size + full_payload + tape::RecordEncoder::room +
               room_for_positions) {}

  void end() override {
    flush();
    positions_.value().catch_up();
    end_file();
  }
  void finish() override { bytes_->finish(); }
  void stage(Commit& commit) override { bytes_->stage(commit); }

  [[nodiscard]] bool is_private() const noexcept override { return bytes_->is_private(); }
  [[nodiscard]] bool can_rewind() const noexcept override { return is_private(); }
  [[nodiscard]] bool can_retry() const noexcept override { return bytes_->can_retry(); }
  [[nodiscard]] bool takes_statuses() const noexcept override { return true; }
  void rewind() override {
    bytes_->rewind();
    encoder_.reset();
  }

 private:
  /// Larger blocks repeat their names less often, and lose more to one damaged byte.
  static constexpr std::size_t full_payload = std::size_t{256} << 10U;
  /// Each has an address and a short name.
  static constexpr std::size_t most_positions = 2048;
  static constexpr std::size_t room_for_positions = most_positions * 128;
  static_assert(full_payload + tape::RecordEncoder::room + room_for_positions <=
                tape::BlockHeader::longest_payload);

  BatchOptions prepare(const RecordSchema& schema) override {
    header_ = {.version = tape::version_for(schema.kinds), .is_later_loop = encoder_.has_value()};
    encoder_.emplace(*schema.names);
    positions_.emplace(*schema.names);
    BatchOptions blocks = is_private() ? BatchOptions() : schema.batch;
    // Each block repeats its names, so a recording ends them less often than a table is written to.
    if (!is_private() && schema.is_recording && blocks == BatchOptions()) {
      blocks.age = std::chrono::milliseconds(50);
    }
    blocks.bytes = full_payload;
    return blocks;
  }

  void append(Trades trades) override {
    for (; !trades.empty() && !batch().is_full(); trades = trades.subspan(1)) {
      const Trade& trade = trades.front().value;
      const auto ahead = [&](std::size_t count) -> const Trade& {
        return trades[std::min(count, trades.size() - 1)].value;
      };
      encoder_.value().prefetch_place(ahead(16));
      encoder_.value().prefetch_listing(ahead(8));
      batch().add(1, put(trade));
      positions_.value().add(trade);
      ++header_.trades;
      header_.ts_event.include(trade.ts_event);
      if (trade.knows(TradeField::ts_recv)) {
        header_.ts_recv.include(trade.ts_recv);
      } else {
        header_.lacks_ts_recv = true;
      }
    }
  }

  void append(Rows /*rows*/) override { throw std::logic_error("a tape was given rows"); }

  void append(const Status& status) override {
    positions_.value().add(status);
    if (status.kind == StatusKind::position) {
      batch().add(0, 1);
    } else {
      batch().add(0, put(status));
      header_.may_have_statuses = true;
    }
    if (!is_private()) {
      hurry();
    }
  }

  /// Returns the record's size.
  std::size_t put(const auto& record) {
    char* const start = payload() + header_.payload_size;
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): prepare() made it
    const auto size = static_cast<std::uint32_t>(encoder_->put(start, record) - start);
    header_.payload_size += size;
    return size;
  }

  /// Whether there were any.
  bool put_positions() {
    moved_.clear();
    positions_.value().take_moved(moved_, most_positions);
    for (const Status& position : moved_) {
      put(position);
      // Those that only move on need not be read for a selection of times.
      header_.may_have_statuses =
          header_.may_have_statuses || header_.trades == 0 || position.last < position.first;
    }
    return !moved_.empty();
  }

  void write_batch() override {
    put_positions();
    if (header_.payload_size > 0) {
      write_block();
    }
  }

  void end_file() override {
    positions_.value().end_file();
    while (put_positions()) {
      write_block();
    }
    write_block(/*is_end=*/true);
  }

  void begin_file(bool is_new_day) override {
    header_ = {.version = header_.version, .is_later_loop = header_.is_later_loop};
    positions_.value().begin_file(is_new_day);
  }

  void write_block(bool is_end = false) {
    header_.is_end = is_end;
    header_.records = encoder_.value().records();
    header_.payload_checksum = tape::checksum({payload(), header_.payload_size});
    header_.put(block_.data());
    bytes_->write({block_.data(), tape::BlockHeader::size + header_.payload_size});
    header_ = {.version = header_.version,
               .is_later_loop = header_.is_later_loop,
               .blocks_before = header_.blocks_before + 1,
               .trades_before = header_.trades_before + header_.trades};
    encoder_.value().begin_run();
  }

  char* payload() noexcept { return &block_[tape::BlockHeader::size]; }

  std::unique_ptr<ByteSink> bytes_;
  std::optional<tape::RecordEncoder> encoder_;
  std::optional<tape::Positions> positions_;
  std::vector<Status> moved_;
  tape::BlockHeader header_;
  std::vector<char> block_;
};

}  // namespace

std::unique_ptr<BatchWriter> make_tape_writer(std::unique_ptr<ByteSink> bytes) {
  return std::make_unique<TapeWriter>(std::move(bytes));
}

}  // namespace tapeline::feeds
