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

Outputs::Outputs(const Plan& plan) : plan_(&plan) {
  const auto open = [&](const OutputSpec& output) {
    std::unique_ptr<feeds::ByteSink> bytes = feeds::open_output(output.path);
    if ((plan.outputs.size() > 1 || plan.rejects) && !bytes->is_private()) {
      bytes = std::make_unique<Dispensable>(std::move(bytes));
    }
    bytes = feeds::compressed(std::move(bytes), output.compression);
    if (output.is_binary()) {
      binaries_.push_back({&output, std::move(bytes)});
    } else {
      tables_.emplace_back(std::move(bytes), output.style);
    }
  };
  std::ranges::for_each(plan.outputs, open);
  if (plan.rejects) {
    open(*plan.rejects);
  }
}

feeds::SinkSetup Outputs::for_records() {
  feeds::SinkSetup setup{{}, plan_->input_names(), plan_->job.source_column};
  for (feeds::TableOutput& table : tables_) {
    if (&table != for_rejects()) {
      setup.outputs.push_back(&table);
    }
  }
  for (const Binary& tape : binaries_) {
    setup.tapes.push_back(tape.bytes.get());
  }
  return setup;
}

std::vector<feeds::CaptureOutput> Outputs::for_packets() {
  using Format = feeds::CaptureOutput::Format;
  std::vector<feeds::CaptureOutput> captures;
  captures.reserve(binaries_.size());
  for (const auto& [spec, bytes] : binaries_) {
    // What is thrown away may as well be in the format that takes any mix of link types.
    const bool is_pcap = spec->format == OutputFormat::pcap && spec->path != "null:";
    captures.push_back({spec->path == "-" ? "standard output" : spec->path,
                        is_pcap ? Format::pcap : Format::pcapng, bytes.get()});
  }
  return captures;
}

bool Outputs::are_costly() const noexcept {
  return std::ranges::any_of(plan_->outputs, &OutputSpec::is_costly);
}

bool Outputs::binaries_are_private() const noexcept {
  return std::ranges::all_of(binaries_, [](const Binary& one) { return one.bytes->is_private(); });
}

bool Outputs::are_private() const noexcept {
  return binaries_are_private() && std::ranges::all_of(tables_, &feeds::TableOutput::is_private);
}

bool Outputs::can_rewind() const noexcept {
  return binaries_are_private() && std::ranges::all_of(tables_, &feeds::TableOutput::can_rewind);
}

void Outputs::rewind() {
  std::ranges::for_each(tables_, &feeds::TableOutput::rewind);
  for (const Binary& binary : binaries_) {
    binary.bytes->rewind();
  }
}

// The rejects first: an output that had its name without them would have lost rows silently.
void Outputs::commit() {
  std::ranges::for_each(tables_ | std::views::reverse, &feeds::TableOutput::commit);
  for (const Binary& binary : binaries_) {
    binary.bytes->commit();
  }
}

}  // namespace tapeline::job
