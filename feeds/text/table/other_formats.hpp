#pragma once

#include <string_view>

namespace tapeline::feeds {

/// Throws, naming the format, if the first bytes of an input show that it is no text table.
void refuse_other_formats(std::string_view input, std::string_view head);

}  // namespace tapeline::feeds
