#pragma once

#include <memory>

#include "feeds/io/bytes/digest.hpp"
#include "feeds/io/files/byte_sink.hpp"
#include "feeds/outputs/sink/batch_writer.hpp"
#include "feeds/outputs/tables/table_syntax.hpp"

namespace tapeline::feeds {

/// CSV, TSV or JSON lines. The header goes out with the first lines, or at the end, so a run that
/// fails before its first record leaves no trace. A batch is 128 KiB or 1 ms old by default.
///
/// Every line but the header is added to `digest`, which may be null and must outlive the writer.
[[nodiscard]] std::unique_ptr<BatchWriter> make_text_writer(std::unique_ptr<ByteSink> bytes,
                                                            TableStyle style,
                                                            Digest* digest = nullptr);

}  // namespace tapeline::feeds
