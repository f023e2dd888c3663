#pragma once

#include <memory>

#include <tapeline/core/names.hpp>
#include <tapeline/core/status.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/files/byte_sink.hpp"

namespace tapeline::feeds {

/// Writes trades as a .tape file. The same trades always give the same bytes. It may block.
class TapeWriter {
 public:
  /// Both must outlive it. Nothing is written until a block is full, flush() or finish().
  /// A later loop of a replay is read back as part of the tape before it, with its repeats.
  TapeWriter(ByteSink& bytes, const NameTable& names, bool is_later_loop = false);
  TapeWriter(TapeWriter&& other) noexcept;
  TapeWriter& operator=(TapeWriter&& other) noexcept;
  ~TapeWriter();

  /// Throws FeedError for a venue, symbol or conditions of more than 65,535 bytes.
  void add(const Trade& trade);
  void add(const Status& status);
  /// Ends the block early, so that the sink has every trade so far. With none new, it does nothing.
  void flush();
  /// Writes the last block and the end marker. Another tape may follow in the sink.
  void end();
  /// The same, and calls finish() on the sink.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::feeds
