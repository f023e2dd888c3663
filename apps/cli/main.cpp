#include <exception>
#include <new>

#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/errors.hpp>
#include <tapeline/pinning/errors.hpp>

#include "command_line.hpp"
#include "exit_code.hpp"
#include "messages.hpp"
#include "signals.hpp"
#include "standard_streams.hpp"

namespace tapeline::cli {
namespace {

ExitCode run_command(int argc, const char* const* argv) {
  Wording wording = as_flag;
  try {
    const std::optional<Command> command = parse_command_line(argc, argv);
    if (command && (std::holds_alternative<RunCommand>(*command) ||
                    std::holds_alternative<CheckCommand>(*command) ||
                    std::holds_alternative<PlanCommand>(*command))) {
      wording = engine::as_job_key;
    }
    return command ? std::visit([](const auto& chosen) { return run(chosen); }, *command)
                   : ExitCode::done;
  } catch (const feeds::OutputClosed&) {
    return ExitCode::done;  // The reader has all that it wanted.
  } catch (const UsageError& error) {
    say(error.diagnostic().text(wording), Severity::error);
    return ExitCode::bad_usage;
  } catch (const Error& error) {
    say(error.diagnostic().text(wording), Severity::error);
  } catch (const CpuError& error) {
    say(error.what(), Severity::error);
    return ExitCode::bad_usage;
  } catch (const std::bad_alloc&) {
    say("out of memory. Lower --memory, --buffer or --groups, or merge fewer inputs at once.",
        Severity::error);
  } catch (const std::exception& error) {
    say(error.what(), Severity::error);
  }
  return ExitCode::failed;
}

}  // namespace
}  // namespace tapeline::cli

int main(int argc, char** argv) {
  if (!tapeline::cli::reserve_standard_streams()) {
    tapeline::cli::say("a standard stream is closed. Redirect it to /dev/null instead.",
                       tapeline::Severity::error);
    return static_cast<int>(tapeline::cli::ExitCode::failed);
  }
  tapeline::cli::handle_signals();
  return static_cast<int>(tapeline::cli::run_command(argc, argv));
}
