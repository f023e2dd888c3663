#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/outputs/output_spec.hpp"
#include "feeds/outputs/nats/sender.hpp"
#include "feeds/outputs/tables/table_sink.hpp"
#include "feeds/wire/capture/packet_rows.hpp"

namespace tapeline::job {

using Shortfalls = std::vector<feeds::nats::Sender::Shortfall>;

/// A job's outputs and its file of rejects. Unless they are committed, files leave no trace.
class Outputs {
 public:
  /// Unless they are all that the run writes, one whose reader leaves does not end it.
  Outputs(std::vector<OutputSpec> specs, std::optional<OutputSpec> rejects, bool are_all,
          const feeds::nats::Say& say);

  [[nodiscard]] feeds::SinkSetup for_records(std::vector<std::string> input_names,
                                             std::optional<std::string> source_column,
                                             const BatchOptions& batch = {});
  [[nodiscard]] std::vector<feeds::CaptureOutput> for_packets();
  [[nodiscard]] std::vector<feeds::Publisher*> publishers() const;
  [[nodiscard]] std::vector<feeds::nats::Sender*> senders() const;
  /// With the names that they were given.
  [[nodiscard]] const std::vector<OutputSpec>& specs() const noexcept { return specs_; }
  /// Whether any is a file or a stream.
  [[nodiscard]] bool has_files() const noexcept {
    return specs_.size() > publishers_.size() + senders_.size();
  }
  /// From now on several sinks may write to them in turn, and they are finished by finish().
  void take_turns() { series_ = std::make_unique<feeds::SinkSeries>(); }
  /// Null if there is none.
  [[nodiscard]] feeds::TableWriter* for_rejects() noexcept {
    return has_rejects_ ? tables_.back().get() : nullptr;
  }

  /// Whether they compress, or spell every value again.
  [[nodiscard]] bool are_costly() const noexcept;
  /// Whether the run could start again at any time, and whether it can now.
  [[nodiscard]] bool are_private() const noexcept;
  [[nodiscard]] bool can_rewind() const noexcept;
  void rewind();

  /// A run ends with these three, in this order. The first leaves out the senders that may drop.
  void finish();
  void stage(feeds::Commit& commit);
  /// Returns what the senders have lost.
  [[nodiscard]] Shortfalls await_senders();
  [[nodiscard]] bool has_sender_that_may_drop() const noexcept;

 private:
  struct Binary {
    const OutputSpec* spec;
    std::unique_ptr<feeds::ByteSink> bytes;
  };

  [[nodiscard]] bool binaries_are_private() const noexcept;
  void claim_number(OutputSpec& output);
  void finish_senders(bool may_drop);

  std::vector<OutputSpec> specs_;
  bool has_rejects_;
  std::vector<std::unique_ptr<feeds::TableWriter>> tables_;
  std::vector<Binary> binaries_;
  std::vector<std::unique_ptr<feeds::Publisher>> publishers_;
  std::vector<std::unique_ptr<feeds::nats::Sender>> senders_;
  std::unique_ptr<feeds::SinkSeries> series_;
  Shortfalls shortfalls_;
};

}  // namespace tapeline::job
