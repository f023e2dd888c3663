#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/outputs/output_spec.hpp"
#include "engine/plan/plan.hpp"

namespace tapeline::engine {

/// Asks this host for what a run would need at its start. It joins no group, sends nothing, reads
/// no pipe and makes no file, so it may be used beside a handler that is running the same job.
///
/// A mistake in the job throws UsageError. What the host lacks is kept, and the check goes on.
class StartCheck {
 public:
  void check_inputs(const Plan& plan);
  void check_output(const OutputSpec& output);
  void check_reports(const JobSettings& job);

  /// Errors, and warnings of what is in use now but may be free by the time of the run.
  [[nodiscard]] const std::vector<Diagnostic>& findings() const noexcept { return findings_; }

 private:
  /// Keeps the FeedError that `probe` throws. Dozens of channels may share one interface or file,
  /// so each `subject` is probed once. Returns false if it has failed, now or before.
  bool probe_once(const std::string& subject, const std::function<void()>& probe);

  /// For what only one of the job's inputs or outputs can have.
  void claim(const std::string& address);

  void check_feed(const InputSpec& input);
  void check_line(const feeds::UdpEndpoint& line);
  void check_route(const feeds::UdpEndpoint& to);
  void check_access(const feeds::nats::Access& access);
  void check_metrics(const std::string& text);
  bool check_readable(const std::string& path);
  void check_writable(const std::string& path);

  std::map<std::string, bool> has_passed_;
  std::set<std::string> claimed_;
  std::vector<Diagnostic> findings_;
};

}  // namespace tapeline::engine
