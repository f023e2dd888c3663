#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <tapeline/core/operator.hpp>
#include <tapeline/feeds/detail/bytes/block_pool.hpp>
#include <tapeline/feeds/detail/rows/row.hpp>
#include <tapeline/feeds/detail/sinks/byte_sink.hpp>
#include <tapeline/feeds/detail/sinks/digest.hpp>

namespace tapeline::feeds {

/// Writes a header and then rows, always whole. It may block, so it belongs on a cold thread.
///
/// Its counters are `rows_written`, and at the end `digest`: the hash of every row's text and a
/// line feed, in order. The header is not a record, and is left out.
class CsvSink final : public Sink<Row> {
 public:
  /// The longest that a row waits for others to share its write.
  static constexpr std::chrono::milliseconds linger{1};

  /// `bytes` must outlive the sink; committing it is the caller's decision.
  CsvSink(ByteSink& bytes, std::span<const std::string> columns, std::size_t inputs);

  void open(const Context& context) override;
  std::size_t push(std::span<const Item<Row>> batch) override;
  Step poll(std::chrono::nanoseconds now) override;
  bool finish() override;

 private:
  void flush();

  ByteSink* bytes_;
  std::string header_;  // Until it is written.
  std::vector<char> buffer_;
  std::size_t used_ = 0;
  std::size_t buffered_rows_ = 0;
  std::chrono::nanoseconds flush_at_ = std::chrono::nanoseconds::max();
  std::vector<BlockReleaser> releasers_;  // By input.
  Digest digest_;
  Counter* rows_written_ = nullptr;
  Counter* final_digest_ = nullptr;
};

}  // namespace tapeline::feeds
