#pragma once

#include <string>
#include <string_view>

namespace tapeline::feeds {

/// A US share's symbol as Nasdaq spells it. NYSE's `BAC PRD` and the consolidated tape's `BACpD`
/// are both `BAC-D`. One that is spelled so already, or has an unknown suffix, is left as it is.
[[nodiscard]] std::string nasdaq_spelling(std::string_view symbol);

}  // namespace tapeline::feeds
