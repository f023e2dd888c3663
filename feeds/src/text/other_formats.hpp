#pragma once

// Names what an input is when it is not comma-separated text, so that it is refused, not misread.

#include <cstdint>
#include <string_view>

namespace tapeline::feeds {

/// Throws if the first bytes of an input are those of another format or encoding.
void refuse_other_formats(std::string_view input, std::string_view head);

/// Throws if a header line is `sep=`, or has another usual separator and no comma outside quotes.
void refuse_other_separators(std::string_view input, std::uint64_t line, std::string_view header);

/// Throws if another usual separator splits `header` and `row` alike. A name may hold one, so this
/// is only for text that has already failed to read with commas.
void refuse_shared_separator(std::string_view input, std::uint64_t line, std::string_view header,
                             std::string_view row);

}  // namespace tapeline::feeds
