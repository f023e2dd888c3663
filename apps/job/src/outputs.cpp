#include "outputs.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

namespace tapeline::job {
namespace {

/// Lets the other outputs be finished after the reader of this one has left.
class Dispensable final : public feeds::ByteSink {
 public:
  explicit Dispensable(std::unique_ptr<ByteSink> sink) noexcept : sink_(std::move(sink)) {}

  void write(std::string_view bytes) override {
    try {
      if (!closed_) {
        sink_->write(bytes);
      }
    } catch (const feeds::OutputClosed&) {
      closed_ = true;
    }
  }
  void finish() override { sink_->finish(); }
  void commit() override { sink_->commit(); }
  void rewind() override { sink_->rewind(); }

 private:
  std::unique_ptr<ByteSink> sink_;
  bool closed_ = false;
};

}  // namespace

Outputs::Outputs(const Plan& plan) : record_outputs_(plan.outputs.size()) {
  std::vector<OutputSpec> all = plan.outputs;
  if (plan.rejects) {
    all.push_back(*plan.rejects);
  }
  for (const OutputSpec& output : all) {
    std::unique_ptr<feeds::ByteSink> bytes = feeds::open_output(output.path);
    if (all.size() > 1 && !bytes->is_private()) {
      bytes = std::make_unique<Dispensable>(std::move(bytes));
    }
    outputs_.emplace_back(feeds::compressed(std::move(bytes), output.compression), output.style);
  }
}

std::vector<feeds::TableOutput*> Outputs::for_records() {
  std::vector<feeds::TableOutput*> outputs;
  outputs.reserve(record_outputs_);
  for (std::size_t output = 0; output < record_outputs_; ++output) {
    outputs.push_back(&outputs_[output]);
  }
  return outputs;
}

bool Outputs::are_private() const noexcept {
  return std::ranges::all_of(outputs_, &feeds::TableOutput::is_private);
}

bool Outputs::can_rewind() const noexcept {
  return std::ranges::all_of(outputs_, &feeds::TableOutput::can_rewind);
}

void Outputs::rewind() { std::ranges::for_each(outputs_, &feeds::TableOutput::rewind); }

// The rejects first: an output that had its name without them would have lost rows silently.
void Outputs::commit() {
  std::ranges::for_each(outputs_ | std::views::reverse, &feeds::TableOutput::commit);
}

}  // namespace tapeline::job
