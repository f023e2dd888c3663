#include "inputs.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

#include <poll.h>

namespace tapeline::job {
namespace {

using feeds::Flow;
using Clock = std::chrono::steady_clock;

// An input has about three blocks in use, so with hundreds of inputs the blocks are smaller.
std::size_t block_size_for(std::size_t inputs) {
  constexpr std::size_t one_block_each = std::size_t{4} << 20U;
  return std::clamp(std::bit_floor(one_block_each / inputs), std::size_t{16} << 10U,
                    feeds::BlockPool::default_block_size);
}

std::unique_ptr<feeds::ByteStream> open_text(const InputSpec& input, feeds::Hold hold,
                                             std::size_t block_size,
                                             std::atomic<std::uint64_t>& bytes_read) {
  const std::string name = feeds::input_name(input.path);
  return feeds::transcoded(
      feeds::decompressed(feeds::open_file(input.path, hold, &bytes_read), name, block_size / 2),
      name, input.encoding);
}

void await_any(const std::vector<int>& descriptors, std::chrono::nanoseconds limit) {
  std::vector<pollfd> requests;
  requests.reserve(descriptors.size());
  for (const int descriptor : descriptors) {
    requests.push_back({.fd = descriptor, .events = POLLIN, .revents = 0});
  }
  const std::int64_t nanoseconds = limit.count();
  const timespec timeout{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  ::ppoll(requests.data(), requests.size(), &timeout, nullptr);
}

}  // namespace

OpenInput::OpenInput(const Plan& plan, std::size_t input, std::atomic<std::uint64_t>& bytes_read)
    : pool(block_size_for(plan.inputs.size())),
      table(feeds::input_name(plan.inputs[input].path),
            open_text(plan.inputs[input],
                      input < feeds::descriptor_budget() ? feeds::Hold::open : feeds::Hold::reopen,
                      pool.block_size(), bytes_read),
            pool, plan.inputs[input].table) {}

// Damaged compressed data yields wrong text long before its checksum fails.
std::string OpenInput::rule_out_damage(const feeds::ContentError& error) {
  if (std::ranges::count(error.inputs(), table.name()) == 0 ||
      table.cursor().window().stream().verify()) {
    return {};
  }
  return " The compressed data of " + table.name() +
         " could not be checked and may be damaged; test it with gzip -t or zstd -t.";
}

Inputs::Inputs(const Plan& plan) : plan_(&plan) {
  for (std::size_t input = 0; input < plan.inputs.size(); ++input) {
    inputs_.emplace_back(plan, input, bytes_read_);
    sizes_.push_back(feeds::size_of_file(plan.inputs[input].path));
  }
}

void Inputs::fail_with_cause(const feeds::ContentError& error) {
  std::string message = error.what();
  for (OpenInput& input : inputs_) {
    message += input.rule_out_damage(error);
  }
  throw feeds::FeedError(message);
}

void Inputs::read_heads() {
  constexpr Clock::duration for_ever = Clock::duration::max();
  // One writer may fill several pipes in turn, and a whole sort can drain the first meanwhile.
  const Clock::duration patience =
      plan_->job.sort ? std::chrono::seconds(1) : plan_->hold.value_or(for_ever);
  for (const Clock::time_point start = Clock::now();;) {
    std::vector<int> silent = read_heads_so_far();
    const Clock::duration left = patience - (Clock::now() - start);
    const bool impatient = left <= Clock::duration::zero();
    if (silent.empty() || can_do_without_the_rest(impatient)) {
      return;
    }
    read_ahead(silent);
    await_any(silent, impatient ? for_ever : left);
  }
}

std::vector<int> Inputs::read_heads_so_far() {
  std::vector<int> silent;
  for (OpenInput& input : inputs_) {
    if (input.table.read_head() == Flow::wait) {
      silent.push_back(input.table.cursor().descriptor());
    }
  }
  return silent;
}

// A writer that deals rows out to several pipes stops when any of them is full.
void Inputs::read_ahead(std::vector<int>& awaited) {
  constexpr std::size_t most_bytes = std::size_t{4} << 20U;
  for (OpenInput& input : inputs_) {
    feeds::CsvCursor& cursor = input.table.cursor();
    Flow flow = input.table.has_head() && cursor.descriptor() >= 0 ? Flow::data : Flow::end;
    while (flow == Flow::data && cursor.window().bytes().size() < most_bytes) {
      flow = cursor.window().extend();
    }
    if (flow == Flow::wait) {
      awaited.push_back(cursor.descriptor());
    }
  }
}

// A hold also covers a pipe that never sends anything. And whoever fills a stack's pipes may not
// begin one before the last is drained.
bool Inputs::can_do_without_the_rest(bool impatient) {
  for (OpenInput& input : inputs_) {
    feeds::TextTable& table = input.table;
    if (table.has_head() && table.head().has_rows()) {
      return impatient || plan_->order == Order::stacked;
    }
    if ((!impatient || !plan_->hold) && !table.cursor().window().ended()) {
      break;
    }
  }
  return false;
}

std::vector<feeds::TextTable*> Inputs::headed() {
  std::vector<feeds::TextTable*> tables;
  for (OpenInput& input : inputs_) {
    if (input.table.has_head()) {
      tables.push_back(&input.table);
    }
  }
  return tables;
}

std::optional<std::uint64_t> Inputs::total_size() const noexcept {
  std::uint64_t total = 0;
  for (const std::optional<std::uint64_t>& size : sizes_) {
    if (!size) {
      return std::nullopt;
    }
    total += *size;
  }
  return total;
}

}  // namespace tapeline::job
