#pragma once

#include <string_view>

namespace tapeline::job {

/// Throws UsageError if the argument is a URL that holds a password or a token. The message repeats
/// none of it, so this must come before anything that would.
void refuse_secrets(std::string_view argument);

}  // namespace tapeline::job
