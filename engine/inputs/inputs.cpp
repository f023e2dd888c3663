#include "engine/inputs/inputs.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <poll.h>

namespace tapeline::engine {
namespace {

using feeds::Flow;
using Clock = std::chrono::steady_clock;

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

PortCopy::PortCopy(const Plan& plan, const Port& port, std::atomic<std::uint64_t>& bytes_read) {
  for (const std::uint32_t input : port) {
    OpenInput& copy = *pointers_.emplace_back(&inputs_.emplace_back(plan, input, bytes_read));
    copy.read_head();
    if (plan.inputs[input].has_error_port) {
      copy.send_bad_records_to([](auto&&...) {});  // The merge itself will meet them.
    }
  }
}

Inputs::Inputs(const Plan& plan) : plan_(&plan) {
  for (std::size_t input = 0; input < plan.inputs.size(); ++input) {
    inputs_.emplace_back(plan, input, bytes_read_);
  }
}

void Inputs::fail_with_cause(const feeds::ContentError& error) {
  Diagnostic cause = error.diagnostic();
  for (OpenInput& input : inputs_) {
    cause.cause += input.rule_out_damage(error);
  }
  throw feeds::FeedError(cause);
}

void Inputs::read_heads() {
  constexpr Clock::duration for_ever = Clock::duration::max();
  // One writer may fill several pipes in turn, and a whole sort can drain the first meanwhile.
  const Clock::duration patience =
      plan_->job.sort ? std::chrono::seconds(1) : plan_->hold.value_or(for_ever);
  plan_->for_each_opening(inputs_.size(),
                          [this](std::size_t input) { inputs_[input].read_head(); });
  for (const Clock::time_point start = Clock::now();;) {
    std::vector<int> silent = read_heads_so_far();
    const Clock::duration left = patience - (Clock::now() - start);
    const bool impatient = left <= Clock::duration::zero();
    if (silent.empty() || can_do_without_the_rest(impatient)) {
      std::ranges::for_each(inputs_, &OpenInput::assume_table);
      return;
    }
    read_ahead(silent);
    constexpr Clock::duration between_reads = std::chrono::milliseconds(50);  // They see `abandon`.
    await_any(silent, impatient ? between_reads : std::min(left, between_reads));
  }
}

std::vector<int> Inputs::read_heads_so_far() {
  std::vector<int> silent;
  for (OpenInput& input : inputs_) {
    if (input.read_head() == Flow::wait) {
      silent.push_back(input.descriptor());
    }
  }
  return silent;
}

// A writer that deals rows out to several pipes stops when any of them is full.
void Inputs::read_ahead(std::vector<int>& awaited) {
  constexpr std::size_t most_bytes = std::size_t{4} << 20U;
  for (OpenInput& input : inputs_) {
    const bool has_head =
        input.is_recognised() && (input.table() == nullptr || input.table()->has_head());
    Flow flow = has_head && input.descriptor() >= 0 ? Flow::data : Flow::end;
    while (flow == Flow::data && input.bytes().bytes().size() < most_bytes) {
      flow = input.bytes().extend();
    }
    if (flow == Flow::wait) {
      awaited.push_back(input.descriptor());
    }
  }
}

// A hold also covers a pipe that never sends anything. And whoever fills a stack's pipes may not
// begin one before the last is drained.
bool Inputs::can_do_without_the_rest(bool impatient) {
  // One that is silent is taken for a table, which is a poor guess beside any other format.
  const auto suggests_binary = [](OpenInput& input) {
    return input.is_recognised() ? input.table() == nullptr
                                 : input.about().options.feed || input.about().options.own_protocol;
  };
  if (plan_->records == Records::packets || std::ranges::any_of(inputs_, suggests_binary)) {
    return false;
  }
  for (OpenInput& input : inputs_) {
    const feeds::TextTable* const table = input.table();
    if (table != nullptr && table->has_head() && table->head().has_rows()) {
      return impatient || plan_->order == Order::stacked;
    }
    if ((!impatient || !plan_->hold) && (table == nullptr || !input.bytes().ended())) {
      break;
    }
  }
  return false;
}

std::vector<OpenInput*> Inputs::of(const Port& port) {
  std::vector<OpenInput*> inputs;
  inputs.reserve(port.size());
  for (const std::uint32_t input : port) {
    inputs.push_back(&inputs_[input]);
  }
  return inputs;
}

std::vector<feeds::TextTable*> Inputs::headed() {
  std::vector<feeds::TextTable*> tables;
  for (OpenInput& input : inputs_) {
    if (input.table() != nullptr && input.table()->has_head()) {
      tables.push_back(input.table());
    }
  }
  return tables;
}

std::optional<std::uint64_t> Inputs::total_size() const noexcept {
  std::uint64_t total = 0;
  for (const InputSpec& input : plan_->inputs) {
    if (!input.size) {
      return std::nullopt;
    }
    total += *input.size;
  }
  return total;
}

}  // namespace tapeline::engine
