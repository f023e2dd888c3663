#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "advise_command.hpp"
#include "flags.hpp"
#include "merge_command.hpp"

namespace tapeline::cli {

/// Adds flags that are options of a job. The engine parses their values, and only their help is
/// here.
class OptionFlags {
 public:
  using Set = std::function<void(const std::string& option, const std::string& value)>;

  OptionFlags(Flags flags, Set set) : flags_(std::move(flags)), set_(std::move(set)) {}
  /// The settings must outlive the parsing.
  OptionFlags(Flags flags, JobSettings& job);

  [[nodiscard]] OptionFlags under(std::string heading) const {
    return {flags_.under(std::move(heading)), set_};
  }
  [[nodiscard]] const Flags& plain() const noexcept { return flags_; }

  void value(const std::string& flag, const std::string& placeholder,
             const std::string& help) const {
    flags_.value(flag, placeholder, help, setter_of(flag));
  }
  void repeated(const std::string& flag, const std::string& placeholder,
                const std::string& help) const {
    flags_.repeated(flag, placeholder, help, setter_of(flag));
  }
  void toggle(const std::string& flag, const std::string& help) const {
    flags_.toggle(flag, help, setter_of(flag));
  }

 private:
  [[nodiscard]] Flags::Setter setter_of(const std::string& flag) const {
    return std::bind_front(set_, flag.substr(flag.find("--") + 2));
  }

  Flags flags_;
  Set set_;
};

/// The inputs and how they are decoded, for every command that reads any.
void add_input_flags(const Flags& flags, JobSettings& job);
/// Only how they are decoded.
void add_feed_flags(const Flags& flags, JobSettings& job);

/// Those that `run` shares with `merge`.
void add_report_flags(const OptionFlags& flags, bool& allow_loss);
void add_sorting_flags(const OptionFlags& flags);
void add_waiting_flags(const OptionFlags& flags);
void add_live_flags(const OptionFlags& flags);

void add_stack_flags(const Flags& flags, MergeCommand& command);
void add_merge_flags(const Flags& flags, MergeCommand& command);
void add_replay_flags(const Flags& flags, MergeCommand& command);
void add_advise_flags(const Flags& flags, AdviseCommand& command);

[[nodiscard]] std::string parse_name(std::string_view place, const std::string& text);

}  // namespace tapeline::cli
