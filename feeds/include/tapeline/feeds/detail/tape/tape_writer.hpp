#pragma once

#include <memory>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/feeds/detail/sinks/byte_sink.hpp>

namespace tapeline::feeds {

/// Writes trades as a .tape file. The same trades always give the same bytes. It may block.
class TapeWriter {
 public:
  /// Both must outlive it. Nothing is written before the first block is full, or finish().
  TapeWriter(ByteSink& bytes, const NameTable& names);
  TapeWriter(TapeWriter&& other) noexcept;
  TapeWriter& operator=(TapeWriter&& other) noexcept;
  ~TapeWriter();

  void add(const Trade& trade);
  /// Writes the last block and the end, and calls finish() on the sink.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::feeds
