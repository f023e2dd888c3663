#include "inputs.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <poll.h>

namespace tapeline::job {
namespace {

using feeds::Flow;

// An input has about three blocks in use, so with hundreds of inputs the blocks are smaller.
std::size_t block_size_for(std::size_t inputs) {
  constexpr std::size_t one_block_each = std::size_t{4} << 20U;
  return std::clamp(std::bit_floor(one_block_each / inputs), std::size_t{16} << 10U,
                    feeds::BlockPool::default_block_size);
}

/// False if the time ran out first.
bool await_any(const std::vector<int>& descriptors,
               std::optional<std::chrono::nanoseconds> limit = {}) {
  std::vector<pollfd> requests;
  requests.reserve(descriptors.size());
  for (const int descriptor : descriptors) {
    requests.push_back({.fd = descriptor, .events = POLLIN, .revents = 0});
  }
  const std::int64_t nanoseconds = limit.value_or(std::chrono::nanoseconds()).count();
  const timespec timeout{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  return ::ppoll(requests.data(), requests.size(), limit ? &timeout : nullptr, nullptr) != 0;
}

}  // namespace

Inputs::Inputs(const MergeJob& job) : schema_(job.key) {
  open(job);
  try {
    adopt_first_header(job.max_hold);
    if (schema_.adopted() && !job.group_by.empty()) {
      group_by(job.group_by);
    }
    read_ahead();
  } catch (const feeds::ContentError& error) {
    fail_with_cause(error);
  }
}

// Damaged gzip data yields wrong text long before its checksum fails.
void Inputs::fail_with_cause(const feeds::ContentError& error) {
  std::string message = error.what();
  for (feeds::RowReader* reader : readers_) {
    const std::string& name = reader->cursor().name();
    if (std::ranges::count(error.inputs(), name) > 0 && !reader->verify()) {
      message += " The gzip data of " + name +
                 " could not be checked and may be damaged; test it with gzip -t.";
    }
  }
  throw feeds::FeedError(message);
}

void Inputs::open(const MergeJob& job) {
  const std::size_t block_size = block_size_for(job.inputs.size());
  const std::size_t budget = feeds::descriptor_budget();
  const auto order = job.streaming ? feeds::RowSource::Order::any : feeds::RowSource::Order::sorted;
  for (const std::string& path : job.inputs) {
    const auto input = static_cast<std::uint32_t>(sources_.size());
    const std::string name = feeds::input_name(path);
    auto file = feeds::open_file(path, input < budget ? feeds::Hold::open : feeds::Hold::reopen);
    auto reader = std::make_unique<feeds::RowReader>(
        name, input, feeds::decompressed(std::move(file), name, block_size / 2),
        pools_.emplace_back(block_size), schema_);
    readers_.push_back(reader.get());
    sources_.push_back(std::make_unique<feeds::RowSource>(std::move(reader), schema_, order));
  }
}

// The output follows the first input that is not empty. A hold also covers a pipe that never sends
// its header: once it has passed, the first input that has one will do.
void Inputs::adopt_first_header(std::optional<std::chrono::nanoseconds> patience) {
  bool impatient = false;
  for (;;) {
    std::vector<int> silent;
    for (feeds::RowReader* reader : readers_) {
      const Flow flow = reader->read_header();
      if (flow == Flow::data) {
        schema_.adopt(reader->header());
        return;
      }
      if (flow == Flow::wait) {
        silent.push_back(reader->cursor().descriptor());
        if (!impatient) {
          break;
        }
      }
    }
    if (silent.empty()) {
      return;
    }
    if (!await_any(silent, impatient ? std::nullopt : patience)) {
      impatient = true;
    }
  }
}

void Inputs::group_by(const std::vector<std::string>& names) {
  std::vector<std::size_t> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) {
    columns.push_back(schema_.header().find(name, "--group-by"));
  }
  groups_.emplace(std::move(columns));
  for (const auto& source : sources_) {
    source->group_by(*groups_);
  }
}

std::vector<int> Inputs::read_ahead() {
  std::vector<int> silent;
  for (const auto& source : sources_) {
    if (source->read_ahead() == Flow::wait) {
      silent.push_back(source->reader().cursor().descriptor());
    }
  }
  return silent;
}

std::optional<feeds::KeyFormat> Inputs::await_key_format() {
  for (;;) {
    const std::vector<int> silent = read_ahead();
    if (schema_.key_format() || silent.empty()) {
      return schema_.key_format();
    }
    await_any(silent);
  }
}

std::vector<std::unique_ptr<feeds::RowSource>> Inputs::take_sources() noexcept {
  return std::exchange(sources_, {});
}

bool Inputs::has_pipe() const noexcept {
  return std::ranges::any_of(
      readers_, [](const feeds::RowReader* reader) { return reader->cursor().descriptor() >= 0; });
}

}  // namespace tapeline::job
