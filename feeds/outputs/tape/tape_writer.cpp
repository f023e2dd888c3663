#include "feeds/outputs/tape/tape_writer.hpp"

#include <vector>

#include "feeds/outputs/tape/block_header.hpp"
#include "feeds/outputs/tape/record_encoder.hpp"

namespace tapeline::feeds {

using tape::BlockHeader;
using tape::RecordEncoder;

class TapeWriter::State {
 public:
  State(ByteSink& bytes, const NameTable& names, bool is_later_loop)
      : bytes_(&bytes),
        encoder_(names),
        header_{.is_later_loop = is_later_loop},
        block_(BlockHeader::size + full_payload + RecordEncoder::room) {}

  void add(const Trade& trade) {
    char* const end = encoder_.put(payload() + header_.payload_size, trade);
    header_.payload_size = static_cast<std::uint32_t>(end - payload());
    ++header_.trades;
    header_.ts_event.include(trade.ts_event);
    if (trade.knows(TradeField::ts_recv)) {
      header_.ts_recv.include(trade.ts_recv);
    } else {
      header_.lacks_ts_recv = true;
    }
    if (header_.payload_size >= full_payload) [[unlikely]] {
      write_block();
    }
  }

  void add(const Status& status) {
    header_.payload_size = static_cast<std::uint32_t>(
        encoder_.put(payload() + header_.payload_size, status) - payload());
    if (header_.payload_size >= full_payload) [[unlikely]] {
      write_block();
    }
  }

  void flush() {
    if (header_.payload_size > 0) {
      write_block();
    }
  }

  void end() {
    flush();
    header_.is_end = true;
    write_block();
  }
  void finish() {
    end();
    bytes_->finish();
  }

 private:
  /// Larger blocks repeat their names less often, and lose more to one damaged byte.
  static constexpr std::size_t full_payload = std::size_t{256} << 10U;
  static_assert(full_payload + RecordEncoder::room <= BlockHeader::longest_payload);

  char* payload() noexcept { return &block_[BlockHeader::size]; }

  // The next block is begun first, so that a write which fails cannot leave this one overfull.
  void write_block() {
    BlockHeader header = header_;
    header.records = encoder_.records();
    header.payload_checksum = tape::checksum({payload(), header.payload_size});
    header.put(block_.data());
    header_ = {.is_later_loop = header.is_later_loop,
               .blocks_before = header.blocks_before + 1,
               .trades_before = header.trades_before + header.trades};
    encoder_.begin_run();
    bytes_->write({block_.data(), BlockHeader::size + header.payload_size});
  }

  ByteSink* bytes_;
  RecordEncoder encoder_;
  BlockHeader header_;
  std::vector<char> block_;
};

TapeWriter::TapeWriter(ByteSink& bytes, const NameTable& names, bool is_later_loop)
    : state_(std::make_unique<State>(bytes, names, is_later_loop)) {}
TapeWriter::TapeWriter(TapeWriter&& other) noexcept = default;
TapeWriter& TapeWriter::operator=(TapeWriter&& other) noexcept = default;
TapeWriter::~TapeWriter() = default;

void TapeWriter::add(const Trade& trade) { state_->add(trade); }
void TapeWriter::add(const Status& status) { state_->add(status); }
void TapeWriter::end() { state_->end(); }
void TapeWriter::flush() { state_->flush(); }
void TapeWriter::finish() { state_->finish(); }

}  // namespace tapeline::feeds
