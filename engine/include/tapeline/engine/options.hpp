// The options that the command, job files and Python share. Each is parsed in one place.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/engine/job_settings.hpp>

namespace tapeline::engine {

/// Applies an option, named as its flag is but with no dashes in front. Underscores may stand for
/// hyphens. Throws UsageError, which begins with `place`, or else with the option.
void set_option(JobSettings& settings, std::string_view option, std::string_view value,
                std::string_view place = {});

/// Throws UsageError unless it is letters, digits and underscores, not starting with a digit.
void require_name(std::string_view place, std::string_view name);

/// Throws UsageError if the argument is a URL that holds a password or a token. The message repeats
/// none of it, so this must come before anything that would.
void refuse_secrets(std::string_view argument);

/// Throws UsageError if one of the reports, each a flag and a path, would replace another of them
/// or an input of the job.
void check_reports(const JobSettings& job,
                   const std::vector<std::pair<std::string, std::optional<std::string>>>& reports);

/// What an input's feed= takes, besides the names of a job's own protocols.
[[nodiscard]] std::vector<std::string_view> feed_words();

/// The wording of job files: `late = "pass"`. What only `tapeline run` can say stays a flag.
[[nodiscard]] std::string as_job_key(std::string_view option, std::string_view value);

}  // namespace tapeline::engine
