#pragma once

// Names what an input is when it is not comma-separated text, so that it is refused, not misread.

#include <cstdint>
#include <string_view>

namespace tapeline::feeds {

/// Throws if the first bytes of an input are those of another format or encoding.
void refuse_other_formats(std::string_view input, std::string_view head);

/// Throws if a header line has no comma, but does have another usual separator.
void refuse_other_separators(std::string_view input, std::uint64_t line, std::string_view header);

}  // namespace tapeline::feeds
