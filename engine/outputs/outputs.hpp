#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "engine/outputs/output_spec.hpp"
#include "feeds/io/files/commit.hpp"
#include "feeds/outputs/nats/sender.hpp"
#include "feeds/outputs/sink/fails_alone.hpp"
#include "feeds/outputs/sink/output_sink.hpp"
#include "feeds/wire/capture/packet_rows.hpp"

namespace tapeline::engine {

using Shortfalls = std::vector<feeds::nats::Sender::Shortfall>;

/// Outputs that share a thread and a backlog. One that drops or fails alone has its own.
struct Branch {
  std::vector<std::size_t> specs{};  ///< Their places among the sink's.
  bool drops = false;
  std::string name{};  ///< Of an output that is on its own.
};

/// There is always one, even if it has nothing to write.
[[nodiscard]] std::vector<Branch> branches_of(const std::vector<OutputSpec>& specs);

/// The outputs of one sink, open. Unless they are committed, files leave no trace.
class Outputs {
 public:
  /// What the outputs of one run have in common. It must outlive them.
  struct Shared {
    bool wants_digest = false;
    bool has_others = false;  ///< An output whose reader leaves then does not end the run.
    feeds::nats::Say say = [](const Diagnostic& /*news*/) {};
    feeds::Workers* workers = nullptr;  ///< If set, they compress and write files.
    feeds::ParquetMetadata footer{};    ///< For Parquet files, once the run has its ledger.
    std::atomic<std::size_t> survivors{0};
    /// Unless the run is live, shm:// waits for its readers until this is true.
    const std::atomic<bool>* stop = nullptr;
  };

  /// Throws feeds::FeedError.
  Outputs(std::vector<OutputSpec> specs, Shared& shared);

  /// Until each shm:// has its `readers`.
  void await_readers() const;

  /// The writers of a branch, and their digest.
  [[nodiscard]] feeds::SinkSetup setup_of(std::size_t branch) const;
  [[nodiscard]] std::atomic<bool>& is_ending(std::size_t branch) {
    return branches_[branch].is_ending;
  }
  [[nodiscard]] std::vector<feeds::CaptureOutput> captures() const;
  [[nodiscard]] std::vector<feeds::Publisher*> publishers() const;
  [[nodiscard]] std::vector<feeds::nats::Sender*> senders() const;
  /// With the names that they were given.
  [[nodiscard]] const std::vector<OutputSpec>& specs() const noexcept { return specs_; }

  /// Whether the run could start again at any time, and whether it can now.
  [[nodiscard]] bool are_private() const noexcept;
  [[nodiscard]] bool can_rewind() const noexcept;
  void rewind();

  /// Why a branch was given up, if it was.
  [[nodiscard]] std::optional<Diagnostic> failure_of(std::size_t branch) const;

  void finish_publishers();
  /// A run ends with these three, in this order. The first leaves out the senders that may drop.
  void finish();
  void stage(feeds::Commit& commit);
  /// Returns what the senders have lost.
  [[nodiscard]] Shortfalls await_senders();
  [[nodiscard]] bool has_sender_that_may_drop() const noexcept;

 private:
  struct OpenBranch {
    std::atomic<bool> is_ending{false};
    std::vector<feeds::RecordWriter*> writers;
    const feeds::FailsAlone* alone = nullptr;
  };

  struct Capture {
    const OutputSpec* spec;
    std::unique_ptr<feeds::ByteSink> bytes;
  };

  void open_published(const OutputSpec& output);
  void open_branch(const Branch& branch);
  [[nodiscard]] std::unique_ptr<feeds::FailsAlone> open_alone(OutputSpec& output,
                                                              OpenBranch& branch);
  [[nodiscard]] std::unique_ptr<feeds::BatchWriter> open_writer(
      OutputSpec& output, feeds::Digest* digest, const std::atomic<bool>* is_ending = nullptr);
  [[nodiscard]] std::unique_ptr<feeds::ByteSink> open_bytes(
      const OutputSpec& output, const std::atomic<bool>* is_ending = nullptr) const;
  void claim_number(OutputSpec& output);
  [[nodiscard]] bool others_are_private() const noexcept;
  void finish_senders(bool may_drop);

  std::vector<OutputSpec> specs_;
  Shared* shared_;
  std::unique_ptr<feeds::Digest> digest_;  // Of the first branch's records.
  std::deque<OpenBranch> branches_;
  std::vector<std::unique_ptr<feeds::RecordWriter>> writers_;
  std::vector<Capture> captures_;
  std::vector<std::unique_ptr<feeds::Publisher>> publishers_;
  std::vector<std::unique_ptr<feeds::nats::Sender>> senders_;
  Shortfalls shortfalls_;
};

}  // namespace tapeline::engine
