#pragma once

#include <memory>
#include <span>
#include <unordered_map>

#include <tapeline/core/status.hpp>

#include "feeds/wire/capture/provenance.hpp"
#include "feeds/wire/cuts/packet_maker.hpp"
#include "feeds/wire/cuts/stream_plan.hpp"

namespace tapeline::feeds {

/// The second reading of one stream. It restates what came before the plan's window, and then
/// copies the messages in it. Its calls are a StreamListener's.
class StreamCut {
 public:
  /// All must outlive it.
  StreamCut(const StreamPlan& plan, const Transport& transport, const FeedInput& input,
            bool renumbers);

  void on_session_start(const Frame::Session& name);
  void on_session_end();
  void on_messages(const Delivery& delivery, std::int64_t now);
  void on_gap();
  void on_loss(const Status& loss);
  void prefetch(std::span<const std::string_view> messages) const noexcept;

  [[nodiscard]] bool is_done() const noexcept { return position_ >= plan_->window.last; }
  [[nodiscard]] PacketMaker& packets() noexcept { return packets_; }
  /// It does not change once there are packets.
  [[nodiscard]] Provenance provenance() const noexcept { return provenance_; }
  [[nodiscard]] const StreamPlan& plan() const noexcept { return *plan_; }
  [[nodiscard]] const FeedInput& input() const noexcept { return *input_; }

 private:
  void begin_session();
  /// Empty if the message is not of the cut's symbols. Otherwise, from where its trade is wanted.
  [[nodiscard]] std::optional<Ordinal> wanted_from(std::string_view message) const;
  void add(std::string_view message);
  void copy(std::string_view message, Ordinal ordinal);
  [[nodiscard]] bool is_unwanted(Ordinal ordinal) noexcept;
  [[nodiscard]] std::vector<std::string> prologue_after(std::string_view last) const;
  void open(std::uint64_t next, std::span<const std::string> prologue = {});
  void note_missed(Provenance how) noexcept;

  const StreamPlan* plan_;
  const FeedInput* input_;
  PacketMaker packets_;
  Provenance provenance_ = Provenance::cut;
  bool is_open_ = false;
  Ordinal position_ = 0;
  std::span<const StreamPlan::Extent> unwanted_;  // Those that have not been passed.

  std::size_t session_ = 0;  // In the plan.
  Frame::Session name_;
  std::unique_ptr<Cutter> cutter_;  // Null if the session cannot be read.
  std::uint64_t gaps_ = 0;
  std::unordered_map<Cutter::Key, std::uint64_t> quoted_after_;  // So many gaps.
};

}  // namespace tapeline::feeds
