#pragma once

#include <cstddef>

#include <tapeline/engine/job_settings.hpp>

#include "exit_code.hpp"
#include "flags.hpp"

namespace tapeline::cli {

struct BookCommand {
  JobSettings job;
  std::size_t levels = 10;
  bool allow_loss = false;
};

void add_book_flags(const Flags& flags, BookCommand& command);

[[nodiscard]] ExitCode run(const BookCommand& command);

}  // namespace tapeline::cli
