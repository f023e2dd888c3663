#pragma once

#include <memory>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/outputs/sink/batch_writer.hpp"

namespace tapeline::feeds {

/// A .tape file, of which each batch is a block. Unless others can read it as it is written, its
/// blocks are whole, so the same records always give the same bytes.
///
/// A later loop of a replay is read back as part of the tape before it, with its repeats. A venue,
/// a symbol or conditions of more than 65,535 bytes throw FeedError.
[[nodiscard]] std::unique_ptr<BatchWriter> make_tape_writer(std::unique_ptr<ByteSink> bytes);

}  // namespace tapeline::feeds
