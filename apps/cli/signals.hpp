#pragma once

namespace tapeline::cli {

/// Makes an interrupted run remove its temporary files, and a failed write an ordinary error.
void handle_signals() noexcept;

}  // namespace tapeline::cli
