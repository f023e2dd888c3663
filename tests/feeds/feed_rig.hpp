#pragma once

// What a decoder needs around it, with the trades read back as the lines that a user would see.

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/input/file_format.hpp"
#include "feeds/io/input/protocol.hpp"
#include "feeds/outputs/tables/table_syntax.hpp"

namespace tapeline::testing {

/// Bytes in memory, at most `step` at a time.
class MemoryStream final : public feeds::ByteStream {
 public:
  explicit MemoryStream(std::string bytes, std::size_t step = std::string::npos)
      : bytes_(std::move(bytes)), step_(step) {}

  feeds::Read read(std::span<char> buffer) override {
    const std::size_t size = bytes_.copy(buffer.data(), std::min(buffer.size(), step_), given_);
    given_ += size;
    return {size, size > 0 ? feeds::Flow::data : feeds::Flow::end};
  }

 private:
  std::string bytes_;
  std::size_t step_;
  std::size_t given_ = 0;
};

struct FeedRig {
  using Lines = std::vector<std::string>;

  /// ts_event,ts_recv,venue,symbol,price,size,side,kind,trade_id,seq,conditions,flags
  [[nodiscard]] std::string line_of(const Trade& trade) const {
    const Item item(trade);
    feeds::TextBuffer line;
    feeds::TableSyntax({.names = &names, .kinds = schema.kinds}, {})
        .put(feeds::Trades(&item, 1), line, 1);
    return std::string(line.text().substr(0, line.text().size() - 1));
  }

  /// What `outlet` has been given since the last call.
  Lines take_lines() {
    Lines lines;
    for (const Trade& trade : queue.waiting()) {
      lines.push_back(line_of(trade));
    }
    queue.clear();
    return lines;
  }

  Lines read_all(feeds::InputReader<Trade>& reader) {
    Lines lines;
    std::array<Trade, 7> batch;
    for (feeds::Read got; (got = reader.read(batch)).flow != feeds::Flow::end;) {
      for (const Trade& trade : std::span(batch).first(got.size)) {
        lines.push_back(line_of(trade));
      }
    }
    tally = reader.tally();
    return lines;
  }

  /// Decompresses `bytes` if they need it.
  Lines read_file(const feeds::FileFormat& format, std::string bytes,
                  std::size_t step = std::string::npos) {
    feeds::ByteWindow window(
        feeds::decompressed(std::make_unique<MemoryStream>(std::move(bytes), step), input.name,
                            4096),
        pool);
    return read_all(*format.open({&input, &window, &schema}));
  }

  NameTable names;
  feeds::TradeSchema schema{&names};
  feeds::FeedInput input{"input"};
  feeds::TradeQueue queue;
  feeds::TradeOutlet outlet{input, schema, queue};
  feeds::BlockPool pool;
  feeds::Tally tally;  ///< Of the last reader.
};

}  // namespace tapeline::testing
