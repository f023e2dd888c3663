#include "engine/plan/checks.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/errors.hpp>

#include "engine/plan/file_identity.hpp"
#include "engine/plan/nats_spec.hpp"
#include "engine/plan/path_options.hpp"
#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/files/links.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::engine {
namespace {

namespace fs = std::filesystem;

std::optional<int> descriptor_of(const std::string& path, int dash) {
  return path == "-" ? dash : feeds::descriptor_named(path);
}

// Its number would go to the next file that is opened, which would be used in its place.
void check_open(const std::string& path, int dash) {
  const std::optional<int> descriptor = descriptor_of(path, dash);
  if (!descriptor) {
    return;
  }
  const int flags = ::fcntl(*descriptor, F_GETFL);
  if (flags < 0 || (flags & O_PATH) != 0) {
    constexpr std::array standard{"standard input", "standard output", "standard error"};
    const auto number = static_cast<std::size_t>(*descriptor);
    throw feeds::FeedError(fmt::format("{} is closed. Open it, or name a file.",
                                       number < standard.size() ? standard[number] : path.c_str()));
  }
}

struct Destination {
  explicit Destination(const OutputSpec& output)
      : flag(output.flag),
        path(output.path),
        table(output.is_database() ? feeds::folded(output.table) : ""),
        file(path == "null:" || is_url(path) ? std::nullopt : identity_of(path, STDOUT_FILENO)),
        inherited(descriptor_of(path, STDOUT_FILENO)) {}

  std::string flag;
  std::string path;
  std::string table;
  std::optional<FileIdentity> file;
  std::optional<int> inherited;
};

std::vector<Destination> destinations_of(const std::deque<InputSpec>& inputs,
                                         const std::vector<OutputSpec>& outputs,
                                         const std::optional<std::string>& stats) {
  std::vector<Destination> all(outputs.begin(), outputs.end());
  for (const InputSpec& input : inputs) {
    if (input.nats && !input.nats->position_file.empty()) {
      all.emplace_back(OutputSpec{"position=", input.nats->position_file});
      all.emplace_back(OutputSpec{"position=", input.nats->position_file + ".next"});
    }
  }
  if (stats) {
    if (stats->empty() || !split_options(*stats).options.empty()) {
      throw UsageError(fmt::format("<<stats>> '{}': name a file, with no options.", *stats));
    }
    all.emplace_back(OutputSpec{"<<stats>>", *stats});
  }
  return all;
}

void check_apart(const Destination& earlier, const Destination& later) {
  if (!earlier.table.empty() && !later.table.empty() && earlier.table != later.table) {
    return;
  }
  if (later.path == earlier.path && later.path.starts_with(nats_scheme)) {
    throw UsageError(
        fmt::format("{} {}: another output goes there. Give each a subject of its own.", later.flag,
                    later.path));
  }
  if ((later.file && later.file == earlier.file) ||
      (later.inherited && later.inherited == earlier.inherited)) {
    std::string_view other = earlier.flag.starts_with('-') || earlier.flag.starts_with("<<")
                                 ? "the output"
                                 : "another sink's output";
    other = earlier.flag == "position=" ? "an input's position" : other;
    throw UsageError(fmt::format("{} {}: {}{} goes there. Name another file{}.", later.flag,
                                 later.path, other,
                                 earlier.flag == "<<rejects>>" ? " of <<rejects>>" : "",
                                 later.table.empty() ? "" : ", or another table with ,table=NAME"));
  }
}

void check_overwrite(const InputSpec& input, const Destination& destination) {
  if (destination.flag != "-o") {
    throw UsageError(fmt::format("{} {}: that is an input. Name another file.", destination.flag,
                                 destination.path));
  }
  // A file that is named as the output is replaced only after it has been read.
  if (std::error_code ignored; destination.inherited || fs::is_fifo(destination.path, ignored)) {
    throw UsageError(
        feeds::input_name(input.path),
        fmt::format("this input is also {}. To replace an input file, give its name to -o.",
                    destination.inherited == STDOUT_FILENO ? "standard output" : "the output"));
  }
  if (input.from_pattern) {
    throw UsageError(input.path,
                     "a pattern matches the output, so a second run would repeat its rows. Write "
                     "elsewhere, or name this input by itself.");
  }
}

void check_live(const InputSpec& input, const std::deque<InputSpec>& inputs,
                const std::vector<Destination>& destinations) {
  if (std::ranges::count(destinations, input.path, &Destination::path) > 0) {
    throw UsageError(input.path, "it is both an input and an output. Publish under another name.");
  }
  if (std::ranges::count(inputs, input.path, &InputSpec::path) > 1 && !input.path.ends_with(":0")) {
    throw UsageError(input.path, "it is given twice, so each trade would be. Give it once.");
  }
}

}  // namespace

void check_reports(const JobSettings& job,
                   const std::vector<std::pair<std::string, std::optional<std::string>>>& reports) {
  std::deque<InputSpec> inputs;
  for (const std::string& argument : job.inputs) {
    std::ranges::move(parse_input(argument, job), std::back_inserter(inputs));
  }
  std::vector<OutputSpec> outputs{{"-o", "-"}};
  for (const auto& [flag, path] : reports) {
    if (path) {
      outputs.push_back({flag, *path});
    }
  }
  static_cast<void>(check_paths(inputs, outputs));
}

std::vector<Diagnostic> check_paths(const std::deque<InputSpec>& inputs,
                                    const std::vector<OutputSpec>& outputs,
                                    const std::optional<std::string>& stats) {
  std::vector<Diagnostic> notes;
  if (std::ranges::count(inputs, "-", &InputSpec::path) > 1) {
    throw UsageError("standard input can be read only once. Give '-' once.");
  }
  const std::vector<Destination> destinations = destinations_of(inputs, outputs, stats);
  for (std::size_t later = 0; later < destinations.size(); ++later) {
    check_open(destinations[later].path, STDOUT_FILENO);
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      check_apart(destinations[earlier], destinations[later]);
    }
  }
  std::vector<FileIdentity> pipes;
  for (const InputSpec& input : inputs) {
    if (input.is_live()) {
      check_live(input, inputs, destinations);
      continue;
    }
    check_open(input.path, STDIN_FILENO);
    const std::optional<FileIdentity> file = identity_of(input.path, STDIN_FILENO);
    if (std::error_code ignored;
        file && fs::is_fifo(input.path == "-" ? "/dev/stdin" : input.path, ignored)) {
      if (std::ranges::count(pipes, *file) > 0) {
        throw UsageError(feeds::input_name(input.path) +
                         ": a pipe can be read only once. Give it once.");
      }
      pipes.push_back(*file);
    }
    for (const Destination& destination : destinations) {
      if (file && file == destination.file) {
        check_overwrite(input, destination);
        if (inputs.size() > 1) {
          notes.emplace_back(input.path +
                             " was both an input and the output. If it was this command's "
                             "earlier output, its rows are now there twice.");
        }
      }
    }
  }
  return notes;
}

}  // namespace tapeline::engine
