#include <algorithm>
#include <functional>
#include <utility>

#include <tapeline/pinning/detail/element.hpp>

#include "pinning/src/receive_loop.hpp"

namespace tapeline::detail {
namespace {

// A merge of hundreds of files keeps nearly all their rings full. Trying only a few of them in
// each step keeps its cost flat; a full ring lasts until its turn comes round.
constexpr std::size_t blocked_sources_per_step = 16;

}  // namespace

Element::Element(std::vector<Runner*> sources, std::vector<Runner*> others, bool is_fed)
    : sources_(std::move(sources)), others_(std::move(others)), is_fed_(is_fed) {
  if (std::ranges::any_of(sources_, [](Runner* one) { return !one->doorbells().empty(); })) {
    loop_ = std::make_unique<ReceiveLoop>(sources_);
    descriptors_.assign(loop_->descriptors().begin(), loop_->descriptors().end());
  }
  blocked_sources_.reserve(sources_.size());
  descriptors_.reserve(descriptors_.size() + sources_.size() + others_.size());
}

Element::Element(Element&& other) noexcept = default;
Element& Element::operator=(Element&& other) noexcept = default;
Element::~Element() = default;

bool Element::done() const noexcept {
  return sources_.empty() && blocked_sources_.empty() && others_.empty() &&
         (!loop_ || !loop_->has_parked());
}

// A packet waits for half an idle step, so while every source is parked most steps only look for
// packets. The other nodes are still stepped often, for whatever they watch on their own.
bool Element::may_skip_nodes(std::chrono::nanoseconds now) const noexcept {
  constexpr std::chrono::microseconds longest_skip{4};
  return !is_fed_ && idle_steps_ >= 2 && sources_.empty() && blocked_sources_.empty() &&
         now >= stepped_at_ && now < deadline_ && now - stepped_at_ < longest_skip;
}

Step Element::step(std::chrono::nanoseconds now) {
  if (loop_) {
    loop_->wake(now, sources_);
    if (may_skip_nodes(now)) {
      return {.deadline = deadline_};
    }
    stepped_at_ = now;
    for (Runner* const source : sources_) {
      source->thread = this;
    }
  }
  Step total;
  descriptors_.resize(loop_ ? loop_->descriptors().size() : 0);
  retry_blocked_sources(std::min(blocked_sources_.size(), blocked_sources_per_step));
  const std::size_t passed_over = blocked_sources_.size();
  step_nodes(sources_, 0, now, total);
  if (failure_) [[unlikely]] {
    std::rethrow_exception(failure_);
  }
  step_nodes(others_, 0, now, total);

  if (total.work == 0 && passed_over > 0) {
    const std::size_t already_stepped = sources_.size();
    retry_blocked_sources(passed_over);
    step_nodes(sources_, already_stepped, now, total);
  }
  if (loop_) {
    total.deadline = deadline_ = std::min(total.deadline, loop_->deadline());
    idle_steps_ = total.work == 0 ? idle_steps_ + 1 : 0;
  }
  total.done = done();
  return total;
}

void Element::step_downstream() noexcept {
  // A node that has thrown is not stepped again.
  if (failure_) {
    return;
  }
  try {
    Step unused;
    const std::size_t descriptors = descriptors_.size();
    step_nodes(others_, 0, stepped_at_, unused);
    descriptors_.resize(descriptors);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

bool Element::stop_sources() {
  retry_blocked_sources(blocked_sources_.size());
  if (loop_) {
    loop_->wake_all(sources_);
  }
  for (Runner* source : sources_) {
    if (source->stop()) {
      source->set_finished();
    }
  }
  return std::erase_if(sources_, std::mem_fn(&Runner::finished)) > 0;
}

void Element::step_nodes(std::vector<Runner*>& nodes, std::size_t first,
                         std::chrono::nanoseconds now, Step& total) {
  std::size_t kept = first;
  for (std::size_t index = first; index < nodes.size(); ++index) {
    Runner* const node = nodes[index];
    const Step step = node->step(now);
    total.work += step.work;
    if (step.done) [[unlikely]] {
      ++total.work;
      node->set_finished();
      continue;
    }
    total.deadline = std::min(total.deadline, step.deadline);
    if (step.descriptor >= 0) {
      descriptors_.push_back(step.descriptor);
    }
    if (node->blocked()) {
      blocked_sources_.push_back(node);
    } else if (step.may_park && step.work == 0 && loop_ && loop_->park(*node, step.deadline)) {
      continue;
    } else if (kept++ != index) {
      nodes[kept - 1] = node;
    }
  }
  nodes.resize(kept);
}

void Element::retry_blocked_sources(std::size_t count) {
  if (count > 0) {
    const auto last = blocked_sources_.begin() + static_cast<std::ptrdiff_t>(count);
    sources_.insert(sources_.end(), blocked_sources_.begin(), last);
    blocked_sources_.erase(blocked_sources_.begin(), last);
  }
}

}  // namespace tapeline::detail
