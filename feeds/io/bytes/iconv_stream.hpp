#pragma once

#include <memory>
#include <string>

#include "feeds/io/bytes/byte_stream.hpp"

namespace tapeline::feeds {

/// Turns `text` from `encoding` into UTF-8, without any byte-order mark. Nothing is ever replaced
/// or skipped: what comes before an invalid sequence is given, and then it throws ContentError.
[[nodiscard]] std::unique_ptr<ByteStream> iconv_stream(std::unique_ptr<ByteStream> text,
                                                       std::string name, std::string encoding);

}  // namespace tapeline::feeds
